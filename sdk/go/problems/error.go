package problems

// Error makes a Problem an error.
func (p Problem) Error() string { return p.Code + ": " + p.Detail }
