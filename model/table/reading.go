package table

// Reading is what must be remembered of one file to read a later one in the same way. A fit saves that of its data.
type Reading struct {
	// Missing lists the further spellings of a hole.
	Missing []string `json:"missing,omitempty"`
	// Labels names the columns that are text even where they hold only numbers.
	Labels []string `json:"labels,omitempty"`
	// Named lists the columns that [Options.Columns] asked for. They are measurements, whatever they look like.
	Named []string `json:"named,omitempty"`
	// Time names the columns of the time axis, as [Options.Time] does.
	Time []string `json:"time,omitempty"`
	// Sequence is [Options.Sequence]. It is not saved, since a fit's graph names its own.
	Sequence string `json:"-"`
}

// inherited fills the options that are not set from the earlier reading.
func (o Options) inherited() Options {
	if o.Missing == nil {
		o.Missing = o.Like.Missing
	}
	if o.Time == nil {
		o.Time = o.Like.Time
	}
	return o
}
