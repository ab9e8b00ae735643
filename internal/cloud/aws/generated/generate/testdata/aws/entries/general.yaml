noise: [clientToken]
