package main

import (
	"math"
	"path/filepath"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
)

// rotations measures how far quat32 and quat64 turn real rotations.
func (b *bench) rotations() {
	if b.data == "" {
		return
	}
	var count int
	var worst [2]float64
	check(gamedata.ReadCSV(filepath.Join(b.data, "rotations.csv.gz"), []string{"qx", "qy", "qz", "qw"}, func(row gamedata.Row) error {
		q := [4]float64(row)
		both := struct {
			Short [4]float64 `pk:"quat32"`
			Long  [4]float64 `pk:"quat64"`
		}{q, q}
		err := pk.Unmarshal(must(pk.Marshal(both)), &both)
		count, worst = count+1, [2]float64{max(worst[0], degreesBetween(q, both.Short)), max(worst[1], degreesBetween(q, both.Long))}
		return err
	}))
	t := table{{"Rotations", "Worst quat32 error, degrees", "Worst quat64 error, degrees"}}
	t.add("%d|%.4f|%.5f", count, worst[0], worst[1])
	t.print(b.out, "Real rotations")
}

func degreesBetween(p, q [4]float64) float64 {
	var pq, pp, qq float64
	for i := range p {
		pq, pp, qq = pq+p[i]*q[i], pp+p[i]*p[i], qq+q[i]*q[i]
	}
	return 2 * math.Acos(min(math.Abs(pq)/math.Sqrt(pp*qq), 1)) * 180 / math.Pi
}
