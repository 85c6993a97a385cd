package replay

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	_ "modernc.org/sqlite" // OpenCode keeps its transcripts in SQLite
)

// maxRecordBytes is the longest line, or the largest transcript that is one JSON document.
const maxRecordBytes = 256 << 20

// Read calls visit for each shell command in a transcript. It reads on past
// lines that it cannot understand, and the error then names the first of them.
func Read(ctx context.Context, file string, visit func(Command)) error {
	reader := &transcript{visit: visit, seen: map[string]bool{}}
	if strings.EqualFold(filepath.Ext(file), ".db") {
		return reader.database(ctx, file)
	}
	opened, err := os.Open(file)
	if err != nil {
		return err
	}
	defer opened.Close()
	var input io.Reader = opened
	if strings.EqualFold(filepath.Ext(file), ".zst") {
		unpacked, err := zstd.NewReader(opened)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		defer unpacked.Close()
		input = unpacked
	}
	return reader.text(file, input)
}

// ReadStream is Read for JSON Lines that are in no file.
func ReadStream(name string, input io.Reader, visit func(Command)) error {
	return (&transcript{visit: visit, seen: map[string]bool{}}).text(name, input)
}

func (t *transcript) text(name string, input io.Reader) error {
	input = transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	buffered := bufio.NewReader(input)
	start, _ := buffered.Peek(2)
	if len(start) == 2 && strings.IndexByte("{[", start[0]) >= 0 && strings.IndexByte("\r\n", start[1]) >= 0 {
		return t.documents(name, buffered)
	}
	lines := bufio.NewScanner(buffered)
	lines.Buffer(nil, maxRecordBytes)
	var first error
	damaged := 0
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 || line[0] == '#' || bytes.HasPrefix(line, []byte("//")) {
			continue
		}
		var record any
		err := json.Unmarshal(line, &record)
		if err == nil {
			t.record(record)
			continue
		}
		damaged++
		if first == nil {
			first = fmt.Errorf("%s:%d: the line is no JSON, and was left out: %w", name, number, err)
		}
	}
	if damaged > 1 {
		first = fmt.Errorf("%w (and %d more like it)", first, damaged-1)
	}
	if err := lines.Err(); err != nil {
		return errors.Join(first, fmt.Errorf("%s: %w", name, err))
	}
	return first
}

// documents reads JSON that is spread over lines, as older Gemini sessions and `opencode export` are.
func (t *transcript) documents(name string, input io.Reader) error {
	for decoder := json.NewDecoder(io.LimitReader(input, maxRecordBytes)); decoder.More(); {
		var record any
		if err := decoder.Decode(&record); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		t.record(record)
	}
	return nil
}

func (t *transcript) database(ctx context.Context, file string) error {
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(file)}).EscapedPath()+"?mode=ro")
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx,
		"SELECT session.directory, part.data FROM part JOIN session ON session.id = part.session_id")
	if err != nil {
		return fmt.Errorf("%s is no database of OpenCode 1.x (`opencode export` writes a session as JSON): %w",
			file, err)
	}
	defer rows.Close()
	for rows.Next() {
		var data []byte
		var record any
		if err := errors.Join(rows.Scan(&t.dir, &data), json.Unmarshal(data, &record)); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		t.walk(record)
	}
	return rows.Err()
}
