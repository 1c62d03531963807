// Command readinessdoc prints the manual's list of the kinds that ready knows.
package main

import (
	"cmp"
	"fmt"
	"strings"

	"gate.sh/controller/internal/rules/readiness"
)

const head = `<!-- Generated from the catalogue by "make generate". Do not edit. -->
# Kinds that ready knows

[Readiness](readiness.md) says what applies to every kind, and for those that are not listed. The rules themselves are in
[the catalogue](../../internal/rules/readiness/catalogue).

| Group | Kinds | Expects | Can fail |
|---|---|---|---|
`

func main() {
	fmt.Print(head)
	for _, rule := range readiness.Embedded().Rules() {
		canFail := ""
		if rule.CanFail() {
			canFail = "Yes"
		}
		expects := strings.ToUpper(rule.Message[:1]) + rule.Message[1:]
		fmt.Printf("| %s | %s | %s | %s |\n", cmp.Or(rule.Group, "(core)"), strings.Join(rule.Kinds, ", "), expects, canFail)
	}
}
