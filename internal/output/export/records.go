package export

import (
	"encoding/csv"
	"io"
)

// Records writes any table as CSV, with the care for spreadsheets that incidents get.
func Records(w io.Writer, records [][]string) error {
	if _, err := io.WriteString(w, "\ufeff"); err != nil { // without which Excel does not read UTF-8
		return err
	}
	table := csv.NewWriter(w)
	table.UseCRLF = true
	for _, record := range records {
		cells := make([]string, len(record))
		for i, text := range record {
			cells[i] = inert(text)
		}
		if err := table.Write(cells); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}
