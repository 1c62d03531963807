package object

const (
	// What an object and each of its labels take besides their text. A label that repeats takes less.
	objectOverhead = 192
	labelOverhead  = 128
	// maxOutlineLabels is the most that an outline spends on labels.
	maxOutlineLabels = 8 << 10
)

// Size is about how many bytes the whole object takes, even if this is its outline.
func (o *Object) Size() int { return int(o.size) }

// Whole is false for an outline.
func (o *Object) Whole() bool { return !o.outline }

// IsMetadata reports whether a whole object is from ParseMetadata.
func (o *Object) IsMetadata() bool { return o.packed == "" }

// LargeLabels reports whether the labels are too large for an outline, which then has none.
func (o *Object) LargeLabels() bool { return o.largeLabels }

// Outline returns a small stand-in with the object's name, version, labels and size, and with the given
// JSON in place of its own. If that would leave nothing out, it returns the object itself.
func (o *Object) Outline(json string) *Object {
	if o.packed == "" && !o.largeLabels {
		return o
	}
	outline := *o
	outline.outline, outline.packed = true, ""
	if json != "" {
		outline.packed = pack([]string{json})
	}
	if o.largeLabels {
		outline.labels = Labels{}
	}
	return &outline
}

func (l *Labels) size() (bytes int) {
	for key, value := range l.All() {
		bytes += labelOverhead + len(key) + len(value)
	}
	return bytes
}
