package cli

// stamp is a release's version. Only the linker sets it: see scripts/dist.
var stamp string
