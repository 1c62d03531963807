package message

import "strings"

// slackEscaper covers all of Slack's control characters, which start mentions and links.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackMessage is for an incoming webhook. Text is what a phone's notification shows.
type slackMessage struct {
	Text        string       `json:"text"`
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

// slackText may have emoji only if it is plain_text, and verbatim only if it is mrkdwn.
type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim bool   `json:"verbatim,omitempty"`
}

func forSlack(t text) slackMessage {
	lines := t.lines()
	m := slackMessage{Text: slackEscaper.Replace(lines[0])}
	for _, line := range lines {
		m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: slackEscaper.Replace(line), Emoji: new(false)}})
	}
	if t.command != "" {
		m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: "```" + t.command + "```", Verbatim: true}})
	}
	return m
}
