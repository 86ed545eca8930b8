package integration_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var project = os.DirFS("..")

func filesNamed(t *testing.T, extension string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		if base := path.Base(name); base == "node_modules" || base == "out" || base == "bin" {
			return fs.SkipDir
		}
		if err == nil && path.Ext(name) == extension {
			files[name] = string(must(fs.ReadFile(project, name)))
		}
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// Each paragraph of code must stand in a file that is compiled. The tutorial has a test of its own, which runs it.
func TestCodeInTheDocsIsCopiedFromSource(t *testing.T) {
	pages := filesNamed(t, ".md")
	delete(pages, "docs/tutorial.md")
	for _, language := range []string{"go", "cs"} {
		var source strings.Builder
		for _, code := range filesNamed(t, "."+language) {
			source.WriteString(squeeze(code))
		}
		paragraphs := 0
		for name, page := range pages {
			for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
				for paragraph := range strings.SplitSeq(block[1], "\n\n") {
					paragraphs++
					assert.True(t, strings.Contains(source.String(), squeeze(paragraph)), "%s has code that no source file has:\n%s", name, paragraph)
				}
			}
		}
		require.NotZero(t, paragraphs)
	}
}

// anchorsOf returns the anchor of each heading: in lower case, with no punctuation, and with hyphens for spaces.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages := filesNamed(t, ".md")
	for name, page := range pages {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(prose, -1) {
			target := name
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
			}
			_, err := fs.Stat(project, target)
			assert.NoError(t, err, name)
			if link[2] != "" {
				assert.Contains(t, anchorsOf(pages[target]), link[2], "%s links to %s", name, link[0])
			}
		}
	}
}
