package message

import "strings"

// teamsMessage is for a workflow with the trigger "When a Teams webhook request is received".
type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	ContentURL  *string      `json:"contentUrl"`
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string          `json:"$schema"`
	Type    string          `json:"type"`
	Version string          `json:"version"`
	Body    []richTextBlock `json:"body"`
}

// richTextBlock is used for all text, since a TextBlock would read Markdown.
type richTextBlock struct {
	Type    string    `json:"type"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Weight   string `json:"weight,omitempty"`
	FontType string `json:"fontType,omitempty"`
}

// teamsEscaper breaks up the two functions that even a TextRun evaluates.
var teamsEscaper = strings.NewReplacer("{{DATE(", "{{ DATE(", "{{TIME(", "{{ TIME(")

func forTeams(t text) teamsMessage {
	card := adaptiveCard{Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2"}
	add := func(run textRun) {
		run.Type = "TextRun"
		card.Body = append(card.Body, richTextBlock{"RichTextBlock", []textRun{run}})
	}
	for _, line := range t.lines() {
		add(textRun{Text: teamsEscaper.Replace(line)})
	}
	card.Body[0].Inlines[0].Weight = "bolder"
	if t.command != "" {
		add(textRun{Text: t.command, FontType: "monospace"})
	}
	return teamsMessage{"message", []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}}}
}
