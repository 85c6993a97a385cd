package forward

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/loopback"
	"github.com/interlock/interlock/internal/web"
	"github.com/interlock/interlock/internal/yamlfile"
)

// refusal is an answer other than 2xx.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string {
	return fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
}

func refusalOf(response *http.Response) refusal {
	const longest = 10 * time.Minute
	when := response.Header.Get("Retry-After")
	delay, _ := time.ParseDuration(when + "s") // it may be a date, or missing
	if date, err := http.ParseTime(when); err == nil {
		delay = time.Until(date)
	}
	return refusal{response.StatusCode, min(delay, longest)}
}

// post gives errors that do not hold the address, which may be a secret.
func post(ctx context.Context, address string, header http.Header, body []byte) (reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || !loopback.Confidential(request.URL) {
		return nil, errors.New("the address must be one URL: https, or http on loopback")
	}
	request.Header = header
	response, err := web.Client(nil, sendTimeout).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, refusalOf(response)
	}
	reply, _ = io.ReadAll(io.LimitReader(response.Body, 64<<10)) // it has been taken, whatever else is said
	return reply, nil
}

// secretLines reads a file of secrets, without its blank lines and comments.
func secretLines(file string) (lines []string, err error) {
	data, err := yamlfile.Read(facts.Native(file))
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

func readSecret(file string) (string, error) {
	lines, err := secretLines(file)
	if err != nil {
		return "", err
	}
	if len(lines) != 1 {
		return "", fmt.Errorf("%s must hold one line, and holds %d", file, len(lines))
	}
	return lines[0], nil
}
