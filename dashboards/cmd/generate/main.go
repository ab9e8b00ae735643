// Generate writes the dashboards' JSON into the working folder.
package main

import (
	"log"
	"os"

	"github.com/driftwindow/driftwindow/dashboards"
)

func main() {
	files, err := dashboards.Files()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
