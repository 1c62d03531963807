package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// makeOpaque takes the schema off a gate's lists and objects, since the API server would walk it several times for each write.
// Only the controller writes them. Their fields move into the description, for kubectl explain.
func makeOpaque(status map[string]apiextensions.JSONSchemaProps) {
	for name, s := range status {
		if s.Type == "array" || s.Type == "object" {
			text := strings.TrimSpace(fmt.Sprintf("%s\n\nType: %s\n%s", s.Description, typeOf(s), describeFields(s, "")))
			status[name] = apiextensions.JSONSchemaProps{Description: text, XPreserveUnknownFields: new(true)}
		}
	}
}

func typeOf(s apiextensions.JSONSchemaProps) string {
	switch {
	case s.Items != nil:
		return "[]" + typeOf(*s.Items.Schema)
	case s.AdditionalProperties != nil:
		return "map[string]" + typeOf(*s.AdditionalProperties.Schema)
	}
	return s.Type
}

// describeFields gives a line for each field, at any depth.
func describeFields(s apiextensions.JSONSchemaProps, prefix string) string {
	if s.Items != nil {
		return describeFields(*s.Items.Schema, prefix)
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		field := s.Properties[name]
		fmt.Fprintf(&lines, "- %s%s (%s): %s\n", prefix, name, typeOf(field), strings.Join(strings.Fields(field.Description), " "))
		lines.WriteString(describeFields(field, prefix+name+"."))
	}
	return lines.String()
}
