package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/driftwindow/driftwindow/internal/text"
)

// Parse is Load for files that have been read.
func Parse(files ...text.File) (*Catalog, error) {
	c, err := Load()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := c.add([]byte(file.Text)); err != nil {
			return nil, fmt.Errorf("catalog %s: %w", file.Name, err)
		}
		sum := sha256.Sum256([]byte(c.digest + file.Text))
		c.digest = hex.EncodeToString(sum[:16])
	}
	return c, nil
}
