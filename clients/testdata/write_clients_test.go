package clients_test

// releases_test.go puts this file among the tests of a release, which then call
// writeClients in place of the generator.

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	generator "github.com/pkwire/pk/pkgen"
)

var clientsMode = flag.String("clients", "generate", `"generate" runs the generator.
"record" runs it, keeps what it wrote, and ends the test.
"replay" uses what was kept.`)

func writeClients(t *testing.T, api generator.API, targets ...generator.Target) error {
	workFolder, keptFolder := filepath.Join("out", t.Name()), filepath.Join("recorded", t.Name())
	if *clientsMode == "replay" {
		return copyClients(keptFolder, workFolder)
	}
	if err := generator.Write(api, targets...); err != nil || *clientsMode == "generate" {
		return err
	}
	if err := copyClients(workFolder, keptFolder); err != nil {
		return err
	}
	t.SkipNow()
	return nil
}

func copyClients(from, to string) error {
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	paths, err := filepath.Glob(filepath.Join(from, "*.pk.*"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, filepath.Base(path)), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}
