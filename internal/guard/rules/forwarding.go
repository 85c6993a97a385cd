package rules

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/loopback"
	"github.com/interlock/interlock/internal/statedir"
	"github.com/interlock/interlock/internal/yamlfile"
)

// Forwarding says where word of the guard's decisions goes. A project's file can hold none of it.
type Forwarding struct {
	Notify *Notify    `yaml:"notify"`
	Gate   *Gate      `yaml:"gate"`
	OTLP   *Collector `yaml:"otlp"`
}

// Notify is how to tell the person that a call waits.
type Notify struct {
	Command     []string `yaml:"command"`
	WebhookFile string   `yaml:"webhook_file"` // holds the URL, which is usually a secret
}

// Gate is the one whose approvers answer the guard's questions.
type Gate struct {
	URL         string `yaml:"url"`
	KeyFile     string `yaml:"key_file"`
	KeepPrompts bool   `yaml:"keep_prompts"` // an agent that can prompt still does
}

// Collector takes the log by OTLP over HTTP.
type Collector struct {
	URL         string `yaml:"url"`
	HeadersFile string `yaml:"headers_file"`
}

// Notifies reports whether anybody is told of a call that waits.
func (c *Config) Notifies() bool {
	return c.Gate != nil || c.anyLayer(func(l *Layer) bool { return l.Notify != nil })
}

// Exports reports whether the log goes to a collector.
func (c *Config) Exports() bool { return c.anyLayer(func(l *Layer) bool { return l.OTLP != nil }) }

func (c *Config) anyLayer(has func(*Layer) bool) bool {
	for i := range c.Layers {
		if has(&c.Layers[i]) {
			return true
		}
	}
	return false
}

// AsksAtGate reports whether questions go to the gate in place of the agent's own prompt.
func (c *Config) AsksAtGate() bool { return c.Gate != nil && !c.Gate.KeepPrompts }

// GateRecord is the file whose presence, with this content, says that the person takes answers from a gate.
// A variable can point Interlock at any config, so the state folder that gets the passes must name the gate too.
func GateRecord(user statedir.Dirs, gate *Gate) (file, content string) {
	return filepath.Join(user.State, TrustDir, "gate"), "version 1\n" + gate.URL + "\n"
}

func (c *Config) addForwarding(layer *Layer, user statedir.Dirs) {
	for _, file := range layer.secretFiles() {
		c.Secrets = append(c.Secrets, model.LiteralPattern(*file))
	}
	if layer.Gate == nil || c.Gate != nil {
		return
	}
	file, want := GateRecord(user, layer.Gate)
	got, _ := os.ReadFile(file) // a record that cannot be read is none
	if layer.Name == "system" || string(got) == want {
		c.Gate = layer.Gate
	}
}

func (f Forwarding) secretFiles() (files []*string) {
	if f.Notify != nil && f.Notify.WebhookFile != "" {
		files = append(files, &f.Notify.WebhookFile)
	}
	if f.Gate != nil {
		files = append(files, &f.Gate.KeyFile)
	}
	if f.OTLP != nil && f.OTLP.HeadersFile != "" {
		files = append(files, &f.OTLP.HeadersFile)
	}
	return files
}

// compile checks the settings, and makes their paths absolute.
func (f Forwarding) compile(place yamlfile.Place, home string) error {
	const confidential = "url must be https, or http on loopback, and hold no password"
	switch {
	case f.Notify != nil && len(f.Notify.Command) == 0 && f.Notify.WebhookFile == "":
		return place.At("notify").Errorf("notify needs a command or a webhook_file")
	case f.Gate != nil && !isConfidential(f.Gate.URL):
		return place.At("gate").Errorf(confidential)
	case f.Gate != nil && f.Gate.KeyFile == "":
		return place.At("gate").Errorf("gate needs a key_file")
	case f.OTLP != nil && !isConfidential(f.OTLP.URL):
		return place.At("otlp").Errorf(confidential)
	}
	files := f.secretFiles()
	if f.Notify != nil && len(f.Notify.Command) > 0 && strings.Contains(f.Notify.Command[0], "/") {
		files = append(files, &f.Notify.Command[0])
	}
	for _, file := range files {
		switch {
		case model.Within(*file, "~"):
			*file = path.Join(home, (*file)[1:])
		case !path.IsAbs(*file) && !filepath.IsAbs(*file):
			*file = path.Join(filepath.ToSlash(filepath.Dir(place.File())), *file)
		}
	}
	return nil
}

func isConfidential(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.User == nil && loopback.Confidential(address)
}
