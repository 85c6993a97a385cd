package alert

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/loopback"
)

// slack posts to an incoming webhook.
type slack struct{ *remote }

func openSlack(spec *policy.Slack, secrets policy.Secrets) (Sink, error) {
	address, err := secrets(spec.URL)
	if err != nil {
		return nil, err
	}
	parsed, err := url.Parse(address)
	if err != nil || !loopback.Confidential(parsed) {
		return nil, spec.URL.Errorf(
			"must be an incoming webhook's address, such as https://hooks.slack.com/services/...")
	}
	final := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusGone}
	return slack{&remote{url: address, gap: time.Second, throttled: 30 * time.Second, final: final}}, nil
}

func (s slack) Send(ctx context.Context, a Alert) error {
	text := fmt.Sprintf("*Interlock %s:* %s\n%s", a.Severity, a.Summary, a.describe())
	// These three are all that can make a mention or a labelled link.
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	return s.post(ctx, a.Severity, map[string]string{"text": text})
}
