package inspect

import "gate.sh/controller/internal/rules/value"

// Contact is whom to ask about a gate, and what it is for. Both are as their author wrote them.
type Contact struct {
	Owner       string `json:"owner,omitempty"`
	Description string `json:"description,omitempty"`
}

// ContactOf reads the annotations of a gate or a class.
func ContactOf(annotations map[string]string) Contact {
	return Contact{value.Clip(annotations["gate.sh/owner"], 100), value.Clip(annotations["gate.sh/description"], 300)}
}
