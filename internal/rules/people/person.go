package people

import (
	"regexp"
	"strings"
)

var (
	// awsSession has the role, and the name of the session. Whoever logs in chooses that, or their SDK makes it up.
	awsSession = regexp.MustCompile(`(arn:aws[a-z-]*:sts::\d+:(?:assumed-role/[^/]+|federated-user))/(.*)$`)
	// sdkSession is such a name at the end of a user name that the cluster's own mapping has made.
	// The number is the time in nanoseconds, from 2023 to 2033.
	sdkSession = regexp.MustCompile(`((botocore-session|aws-[a-z-]*sdk[a-z-]*)-\d+|eksgettokenauth|\b1[7-9]\d{17})$`)
)

// Person is the same for user names that cannot be told to be different people.
func Person(username string) string {
	name := strings.ToLower(username)
	switch parts := awsSession.FindStringSubmatch(name); {
	case parts == nil:
		return sdkSession.ReplaceAllString(name, "*")
	case strings.Contains(parts[1], "/awsreservedsso_"):
		return parts[2] // Identity Center names the session after its user, whichever role they take
	default:
		return parts[1]
	}
}
