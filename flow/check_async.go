package flow

import (
	"regexp"
	"strings"
	"sync"
)

var subjectPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^.*>{}\pZ\pC]+(\.[^.*>{}\pZ\pC]+)*$`) })

// checkWay sees that an async task goes one way only.
func (c *checker) checkWay(t *Task) {
	var ways []string
	way := func(option string, given bool) {
		if given {
			ways = append(ways, option)
		}
	}
	way("queue", t.Queue != "")
	way("call", t.Call != nil)
	way("publish", t.Publish != "")
	if len(ways) > 1 {
		c.add(t.place(ways[1]), "an async task goes to a queue, a service or the broker: keep one", "%s can't have both %s and %s", t.Name, ways[0], ways[1])
	}
	if t.AttemptTimeout != 0 && t.Call == nil {
		c.add(t.place("attemptTimeout"), "it limits one HTTP call; timeout limits the wait for a result", "%s can't have attemptTimeout without call", t.Name)
	}
}

// checkSubject also keeps a flow away from the broker's own API and from replies.
func (c *checker) checkSubject(t *Task) {
	at, subject := t.place("publish"), t.Publish
	c.checkText(at, "a subject", subject, maxName)
	switch first, _, _ := strings.Cut(subject, "."); {
	case !subjectPattern().MatchString(subject):
		c.add(at, `write words with dots between them, like "segno.tasks.kyc", with no spaces, wildcards or braces`, "the subject of %s is malformed", t.Name)
	case strings.HasPrefix(first, "$") || strings.HasPrefix(first, "_"):
		c.add(at, "those that begin with $ or _ are the broker's own", "the subject of %s is reserved", t.Name)
	case first == "segno" && !strings.HasPrefix(subject, "segno.tasks."):
		c.add(at, "under segno, only those that begin with segno.tasks. are for flows", "the subject of %s is reserved", t.Name)
	}
}
