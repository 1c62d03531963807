package message

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strconv"
	"strings"
	"time"
)

// The lengths of a key that Standard Webhooks allows.
const minKeyBytes, maxKeyBytes = 24, 64

// ParseKeys reads a signing key, or several while one replaces another. The error quotes none of them.
func ParseKeys(text string) (keys [][]byte, _ error) {
	for word := range strings.FieldsSeq(text) {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(word, "whsec_"))
		if err != nil || len(key) < minKeyBytes || len(key) > maxKeyBytes || len(keys) == 2 {
			return nil, errors.New("the Secret must have one or two keys, each of 24 to 64 bytes in base64, with or without the prefix whsec_")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// Headers are for one attempt. With keys, they sign it as Standard Webhooks says.
func (m Message) Headers(keys [][]byte, now time.Time) map[string]string {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	headers := map[string]string{"Content-Type": m.ContentType, "Webhook-Id": m.ID, "Webhook-Timestamp": timestamp}
	var signatures []string
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(m.ID + "." + timestamp + "." + m.Body))
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	if signatures != nil {
		headers["Webhook-Signature"] = strings.Join(signatures, " ")
	}
	return headers
}
