package render

import "fmt"

// Sample says how a sample was drawn from so many incidents, so that it can be repeated.
func Sample(size, population int, seed string) string {
	return fmt.Sprintf(`%d of %s, those with the lowest SHA-256 of "%s:" followed by the ID`,
		min(size, population), Count(population, "incident"), seed)
}
