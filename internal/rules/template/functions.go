package template

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// function is something that a template can call. Its result depends on its arguments alone.
type function struct {
	least    int // arguments
	variadic bool
	// selects marks a function that only picks from its arguments, which may then be of any size.
	selects bool
	call    func(r *run, args []any) (any, error)
}

// functions have the names and the argument order of Helm's, and of Go's built-in ones.
var functions = map[string]function{
	"lower":      text(1, func(a []string) any { return strings.ToLower(a[0]) }),
	"upper":      text(1, func(a []string) any { return strings.ToUpper(a[0]) }),
	"trim":       text(1, func(a []string) any { return strings.TrimSpace(a[0]) }),
	"trimAll":    {least: 2, call: trimAll},
	"trimPrefix": text(2, func(a []string) any { return strings.TrimPrefix(a[1], a[0]) }),
	"trimSuffix": text(2, func(a []string) any { return strings.TrimSuffix(a[1], a[0]) }),
	"hasPrefix":  text(2, func(a []string) any { return strings.HasPrefix(a[1], a[0]) }),
	"hasSuffix":  text(2, func(a []string) any { return strings.HasSuffix(a[1], a[0]) }),
	"contains":   text(2, func(a []string) any { return strings.Contains(a[1], a[0]) }),
	"splitList":  text(2, func(a []string) any { return asAnys(strings.Split(a[1], a[0])) }),
	"quote":      text(1, func(a []string) any { return strconv.Quote(a[0]) }),
	"squote":     text(1, func(a []string) any { return "'" + a[0] + "'" }),
	"toString":   text(1, func(a []string) any { return a[0] }),
	"replace":    fallible(3, replace),
	"repeat":     fallible(2, repeat),
	"trunc":      fallible(2, trunc),
	"substr":     fallible(3, substr),
	"join":       {least: 2, call: join},
	"print":      {variadic: true, call: concatenate},
	"printf":     {least: 1, variadic: true, call: printf},
	"regexMatch": {least: 2, call: regexMatch},
	"regexFind":  {least: 2, call: regexFind},

	"regexQuoteMeta": text(1, func(a []string) any { return regexp.QuoteMeta(a[0]) }),

	"b64enc":     text(1, func(a []string) any { return base64.StdEncoding.EncodeToString([]byte(a[0])) }),
	"b64dec":     fallible(1, decodeBase64),
	"sha256sum":  text(1, func(a []string) any { sum := sha256.Sum256([]byte(a[0])); return hex.EncodeToString(sum[:]) }),
	"toJson":     {least: 1, call: toJSON},
	"fromJson":   fallible(1, fromJSON),
	"urlquery":   text(1, func(a []string) any { return url.QueryEscape(a[0]) }),
	"pathEscape": text(1, func(a []string) any { return url.PathEscape(a[0]) }),

	"default":  {least: 2, selects: true, call: fallback},
	"coalesce": {least: 1, variadic: true, selects: true, call: coalesce},
	"ternary":  {least: 3, selects: true, call: ternary},
	"empty":    {least: 1, selects: true, call: not},
	"not":      {least: 1, selects: true, call: not},
	"dig":      {least: 3, variadic: true, selects: true, call: dig},
	"index":    {least: 1, variadic: true, selects: true, call: index},
	"hasKey":   {least: 2, selects: true, call: hasKey},
	"len":      {least: 1, selects: true, call: func(_ *run, a []any) (any, error) { return length(a[0]) }},
	"first":    {least: 1, selects: true, call: func(_ *run, a []any) (any, error) { return end(a[0], false) }},
	"last":     {least: 1, selects: true, call: func(_ *run, a []any) (any, error) { return end(a[0], true) }},
	"list":     {variadic: true, call: func(_ *run, a []any) (any, error) { return a, nil }},
	"dict":     {variadic: true, call: dict},
	"has":      {least: 2, call: has},

	"eq": {least: 2, variadic: true, call: equal},
	"ne": {least: 2, call: notEqual},
	"lt": ordering(func(order int) bool { return order < 0 }),
	"le": ordering(func(order int) bool { return order <= 0 }),
	"gt": ordering(func(order int) bool { return order > 0 }),
	"ge": ordering(func(order int) bool { return order >= 0 }),

	"add":     arithmetic((*big.Int).Add, true),
	"mul":     arithmetic((*big.Int).Mul, true),
	"sub":     arithmetic((*big.Int).Sub, false),
	"div":     arithmetic(nonZero((*big.Int).Quo), false),
	"mod":     arithmetic(nonZero((*big.Int).Rem), false),
	"min":     arithmetic(pick(-1), true),
	"max":     arithmetic(pick(+1), true),
	"add1":    {least: 1, call: func(r *run, a []any) (any, error) { return fold((*big.Int).Add, []any{a[0], int64(1)}) }},
	"int":     {least: 1, call: toInt},
	"int64":   {least: 1, call: toInt},
	"atoi":    {least: 1, call: toInt},
	"float64": {least: 1, call: func(_ *run, a []any) (any, error) { return asFloat(a[0]) }},
}

// fallible makes a function of n scalars.
func fallible(n int, f func([]string) (any, error)) function {
	return function{least: n, call: func(_ *run, args []any) (any, error) {
		texts, err := asTexts(args)
		if err != nil {
			return nil, err
		}
		return f(texts)
	}}
}

func text(n int, f func([]string) any) function {
	return fallible(n, func(texts []string) (any, error) { return f(texts), nil })
}
