package wake

// String names the outcome: delivered, missed, refused or failed.
func (o Outcome) String() string {
	return [...]string{"delivered", "missed", "refused", "failed"}[o.Tag()]
}
