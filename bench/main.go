// Bench measures pk beside other serializers, and prints Markdown tables.
//
//	go run . [-only regexp] [-rounds n] [-chart file.svg] [-cpuprofile file]
//
// If PK_DATA names a folder with tiles.csv.gz, match.csv.gz and
// rotations.csv.gz, those are measured too.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"

	"github.com/pkwire/pk/internal/gamedata"
)

type bench struct {
	out    io.Writer
	only   *regexp.Regexp
	rounds int
	data   string
	chart  string
}

func main() {
	log.SetFlags(0)
	b := &bench{out: os.Stdout, data: os.Getenv("PK_DATA")}
	only := flag.String("only", "", "run the parts that match: codecs/MESSAGE, ordinary/MESSAGE, matrix/ROW, bulk, maps, versions, shooter, rotations, limits, deltas, paths, pipe, worlds, learning, plain, rpc")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.IntVar(&b.rounds, "rounds", 101, "slices of time for each measurement")
	flag.StringVar(&b.chart, "chart", "", "draw the codecs to this SVG `file`")
	flag.Parse()
	b.only, b.rounds = must(regexp.Compile(*only)), max(b.rounds, 1)
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Fprintf(b.out, "%s, %s/%s, %d CPUs\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	b.run()
}

func (b *bench) run() {
	b.codecs()
	b.ordinary()
	b.matrix()
	for _, part := range []struct {
		name string
		run  func()
	}{
		{"shooter", b.shooter}, {"rotations", b.rotations}, {"bulk", b.bulk}, {"maps", b.wholeMaps}, {"versions", b.versions}, {"deltas", b.deltas}, {"paths", b.paths}, {"limits", b.limits},
		{"pipe/send", b.sends}, {"pipe/sessions", b.sessions}, {"pipe/transfer", b.transfer}, {"worlds", b.worlds}, {"learning", b.learning}, {"plain", b.plain}, {"rpc", b.rpc},
	} {
		if b.wants(part.name) {
			part.run()
		}
	}
}

func (b *bench) wants(part string) bool { return b.only.MatchString(part) }

// match returns the real match, or else a generated one.
func (b *bench) match() []gamedata.Frame {
	if b.data == "" {
		return gamedata.GenerateMatch(6000)
	}
	return must(gamedata.ReadMatch(filepath.Join(b.data, "match.csv.gz")))
}

// check ends the run on any error, since no figure could be trusted after one.
func check(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
