package plugin

import "gate.sh/controller/internal/rules/value"

// contact is whom to ask about a gate, and what it is for. Both are as their author wrote them.
type contact struct {
	Owner       string `json:"owner,omitempty"`
	Description string `json:"description,omitempty"`
}

func contactOf(annotations map[string]string) contact {
	return contact{value.Clip(annotations["gate.sh/owner"], 100), value.Clip(annotations["gate.sh/description"], 300)}
}

// remark is for the end of a line.
func (c contact) remark() (text string) {
	if c.Owner != "" {
		text += "; owner: " + c.Owner
	}
	if c.Description != "" {
		text += "; description: " + c.Description
	}
	return text
}
