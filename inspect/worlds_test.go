package inspect_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/inspect"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

type ship struct {
	ID     uint8 `pk:"key"`
	At     [2]uint16
	IsLit  bool
	Name   string
	Shield uint8 `pk:"since=2"`
}

var fleet = pipe.MustProtocol(pipe.List(replica.Define[uint8, ship]("ships", 1, 2).WithModels(3, 4)))

// shipAt is the truth about a ship. Each zone has keys of its own.
func shipAt(id uint8, tick uint32) ship {
	t, speed := uint16(tick), uint16(id%7+1)
	return ship{
		ID: id, At: [2]uint16{t*speed + t*t/16, 9000 - 30*t}, IsLit: (t+speed)/5%2 == 0,
		Name: fmt.Sprint("ship ", (t+speed)/40), Shield: uint8(t / 3),
	}
}

func shipsAt(zone uint8, tick uint32) (ships []ship) {
	for i := range uint8(6) {
		if isAway := (tick+7*uint32(i))%50 < 8; !isAway || i == 0 {
			ships = append(ships, shipAt(100*zone+i, tick))
		}
	}
	return ships
}

func trainedModel(version int) replica.Model {
	learner := must(replica.NewLearner[uint8, ship](pk.Version(version)))
	for tick := range uint32(100) {
		check(learner.Observe(shipsAt(0, tick)))
	}
	return must(learner.Model())
}

var models = [3]func() replica.Model{
	1: sync.OnceValue(func() replica.Model { return trainedModel(1) }),
	2: sync.OnceValue(func() replica.Model { return trainedModel(2) }),
}

// A voyage is a game of two zones, on a link that loses and delays.
type voyage struct {
	version    int
	seed       uint64
	loss       float64
	atClient   bool
	learnsAt   int // a step, or 0 for never
	hidesModel bool
	gap        [2]int // the steps that the capture lacks
	outage     [2]int
	startsLate bool // The capture lacks packets from before the world.
	ackEvery   int  // steps, or 0 for each
	steps      int  // or 0 for both zones in full
}

const stepsInZone = 150

func (v voyage) record(t testing.TB) []byte {
	r := newRecording(t, fleet, v.version)
	v.play(r)
	return r.end()
}

func (v voyage) play(r *recording) {
	version := pk.Version(v.version)
	chance := rand.New(rand.NewPCG(v.seed, 0))
	down, up := pipe.EventSent, pipe.EventReceived
	if v.atClient {
		down, up = up, down
	}
	world := must(replica.NewWorld[uint8, ship]())
	sender, receiver := must(world.NewSender(version)), must(replica.NewReceiver[uint8, ship](100, version))
	acksDue := map[int]replica.Ack{}
	for step := range cmp.Or(v.steps, 2*stepsInZone) {
		add := func(kind pipe.EventKind, packet []byte, arrives bool) {
			if (step < v.gap[0] || step >= v.gap[1]) && (arrives || kind == pipe.EventSent) {
				r.add(kind, packet)
			}
		}
		arrives := func() bool { return chance.Float64() >= v.loss && (step < v.outage[0] || step >= v.outage[1]) }
		if step == v.gap[1] && (step > 0 || v.startsLate) {
			r.gap()
		}
		if step == stepsInZone {
			world = must(replica.NewWorld[uint8, ship]())
			check(sender.SetWorld(world))
		}
		if step > 0 && step == v.learnsAt {
			model := models[v.version]()
			check(errors.Join(receiver.Use(model), sender.Use(model)))
			if !v.hidesModel {
				add(down, packetOf(3, model), true)
			}
		}

		ships := shipsAt(uint8(step/stepsInZone), uint32(step%stepsInZone+1))
		check(world.Commit(ships))
		var visible []replica.Interest[uint8]
		for _, s := range ships {
			visible = append(visible, replica.Interest[uint8]{Key: s.ID, Priority: 1})
		}
		packet := must(sender.Next(visible, 500))
		hasArrived := arrives()
		add(down, packetOf(1, packet), hasArrived)
		if hasArrived {
			must(receiver.Receive(packet))
		}
		if hasArrived && step%max(v.ackEvery, 1) == 0 {
			if v.atClient {
				add(up, packetOf(2, receiver.Ack()), true)
			}
			if arrives() {
				acksDue[step+2] = receiver.Ack()
			}
		}
		if ack, isDue := acksDue[step]; isDue {
			sender.Ack(ack)
			if !v.atClient {
				add(up, packetOf(2, ack), true)
			}
		}
	}
}

// A tally counts what a listing shows of a voyage.
type tally struct{ values, learned, unknown, removed, stopped int }

// checkValues requires that each value in a listing is the truth at its packet's tick.
func checkValues(t *testing.T, entries []*inspect.Entry) (n tally) {
	t.Helper()
	for _, e := range entries {
		if e.Stopped != nil {
			n.stopped++
		}
		var tick uint32
		for _, part := range e.Parts {
			var id uint8
			var field string
			switch {
			case part.Path == "ships.(Tick)":
				must(fmt.Sscan(part.Value, &tick))
			case part.Value == "learned":
				n.learned++
			case part.Value == "(removed)":
				n.removed++
			case strings.HasPrefix(part.Value, "("):
				n.unknown++
			case !strings.HasPrefix(part.Path, "ships[") || strings.HasPrefix(part.Path, "ships[slot") || !isValue(part.Value):
			default:
				must(fmt.Sscanf(part.Path, "ships[%d].%s", &id, &field))
				s := shipAt(id, tick)
				truth := map[string]any{"ID": id, "At[0]": s.At[0], "At[1]": s.At[1], "IsLit": s.IsLit, "Name": `"` + s.Name + `"`, "Shield": s.Shield}
				require.Equal(t, fmt.Sprint(truth[field]), part.Value, e)
				n.values++
			}
		}
	}
	return n
}

func isValue(text string) bool {
	isNumber := text != "" && strings.TrimFunc(text, unicode.IsDigit) == ""
	return isNumber || text == "true" || text == "false" || strings.HasPrefix(text, `"`)
}

func TestInsideWorlds(t *testing.T) {
	for seed := range uint64(16) {
		v := voyage{seed: seed, version: 1 + int(seed&1), atClient: seed&2 != 0, learnsAt: 20 * int(seed>>2&1), loss: 0.25}
		if seed >= 8 {
			v.outage = [2]int{40, 110} // This is longer than an acknowledgement reaches back.
		}
		t.Run(fmt.Sprintf("%+v", v), func(t *testing.T) {
			file := v.record(t)
			entries, profile := messagesIn(t, file, fleet)
			n := checkValues(t, entries)
			require.Empty(t, profile.Notes)
			require.Zero(t, n.unknown)
			require.Greater(t, n.values, 1000)
			require.Positive(t, n.removed)
			require.Equal(t, v.learnsAt > 0, n.learned > 500)
			require.Zero(t, inspect.MemoryAfter(bytes.NewReader(file), fleet))

			fields := bitsByField(profile)
			for _, path := range []string{"ships[].At[]", "ships[].Name", "ships.(header)", "ships.(slots)", "ships.(leads)", "ships.ack.Missed"} {
				require.Positive(t, fields[path], path)
			}
			require.Equal(t, v.version == 2, fields["ships[].Shield"] > 0)
			require.NotContains(t, profile.String(), "not decoded")
			require.NotContains(t, fields, "ships[].At[0]")
		})
	}
}

// These are the packets of the worked example in docs/formats/learned-worlds.md.
func TestTheWorkedLearnedPackets(t *testing.T) {
	type ship struct {
		ID    uint8 `pk:"key,bits=2"`
		X     uint8
		Speed int8 `pk:"bits=4"`
		Name  string
	}
	model := replica.Model{Fingerprint: must(pk.Compile[ship]()).Fingerprint(), ID: 0xebf5b001, Data: unhex(`03 33 43 41  01 01 01 02 04
		00 00 00 00 00 00 00 00 00 00 01 02 22 22  00 00 03 02 01 00 00  01 00 01 04 02  08 31 53 55 66 66 66 66 66
		08 44 44 44 44 44 44 44 44  08 08 00 00 00 00 00 00 00 00 01 04 33 33 33 33  00 00 00 00 00 00 00 00 00 00 00`)}
	of := pipe.MustProtocol(pipe.List(replica.Define[uint8, ship]("ships", 1, 2).WithModels(3, 4)))
	r := newRecording(t, of, 0)
	r.add(pipe.EventSent, packetOf(3, model))
	for i, p := range []replica.Packet[ship]{
		{Tick: 10, Data: append([]byte{0b01_1_010}, must(pk.Marshal(&ship{1, 100, -3, "Ada Lovelace"}))...)},
		{Tick: 12, Back: 1, Coding: 2, Data: unhex("01 b0 f5 eb aa")},
		{Tick: 17, Back: 1, Coding: 1, Data: unhex("9f 6b 01 d8 91 49")},
	} {
		p.Sender, p.Seq = 9, uint32(i+1)
		r.add(pipe.EventSent, packetOf(1, p))
		r.add(pipe.EventReceived, packetOf(2, replica.Ack{Sender: 9, Seq: p.Seq}))
	}
	entries, _ := messagesIn(t, r.end(), of)
	require.Equal(t, `sent ships 17B (Sender)=9 (Seq)=3 (Back)=1 (Coding)=1 (Tick)=17 [1].X=75 [1].Speed=-1 [1].Name="Ida Lovelace"`, linesOf(entries)[5])
	require.Subset(t, entries[3].Parts, []inspect.Part{
		{Path: "ships.(header)", Value: "model", Bits: 32}, {Path: "ships.(slots)", Bits: 4}, {Path: "ships.(leads)", Bits: 1},
		{Path: "ships[1].X", Value: "learned", Bits: 3}, {Path: "ships[1].X", Value: "95"},
	})
}

func TestAWorldAfterAGapShowsNoWrongValue(t *testing.T) {
	for seed := range uint64(16) {
		v := voyage{seed: seed, version: 2, atClient: seed&1 != 0, learnsAt: 20 * int(seed>>1&1), loss: 0.2, gap: [2]int{30 * int(seed>>2&1), 35}}
		if seed >= 8 {
			v.outage = [2]int{40, 110} // Entities then go whole, though the receiver has earlier states.
		}
		t.Run(fmt.Sprintf("%+v", v), func(t *testing.T) {
			entries, profile := messagesIn(t, v.record(t), fleet)
			n := checkValues(t, entries)
			require.Contains(t, profile.String(), "earlier packets that the capture lacks")
			lastZone := checkValues(t, entries[len(entries)-150:])
			switch {
			case v.learnsAt == 0:
				require.Zero(t, n.stopped, "a patch of numbers and strings can be read with no base")
				require.Positive(t, n.unknown)
				require.Zero(t, lastZone.unknown)
			case v.gap[0] > v.learnsAt:
				require.Positive(t, n.stopped)
				require.Zero(t, lastZone.stopped)
				require.Positive(t, lastZone.learned)
			default:
				require.Zero(t, n.learned)
				require.ErrorContains(t, errors.Join(entries[len(entries)-1].Stopped, entries[len(entries)-2].Stopped), "the capture lacks")
			}
		})
	}
}

// A ship changes in packets 2 and 4. Without packet 2, the older state must not pass for the base of packet 4.
func TestAStaleStateIsNoBase(t *testing.T) {
	lastLine := func(capturesPacket, capturesAck func(seq uint32) bool) string {
		r := newRecording(t, fleet, 0)
		world := must(replica.NewWorld[uint8, ship]())
		sender, receiver := must(world.NewSender()), must(replica.NewReceiver[uint8, ship](1))
		for _, shield := range []uint8{10, 20, 20, 21} {
			check(world.Commit([]ship{{ID: 7, Shield: shield}}))
			p := must(sender.Next([]replica.Interest[uint8]{{Key: 7, Priority: 1}}, 500))
			must(receiver.Receive(p))
			if p.Seq != 2 { // So packet 3 builds on packet 1, and does not give away that packet 2 is missing.
				sender.Ack(receiver.Ack())
			}
			if !capturesPacket(p.Seq) {
				r.gap()
				continue
			}
			r.add(pipe.EventSent, packetOf(1, p))
			if capturesAck(p.Seq) && p.Seq < 4 {
				r.add(pipe.EventReceived, packetOf(2, receiver.Ack()))
			}
		}
		entries, _ := messagesIn(t, r.end(), fleet)
		return entries[len(entries)-1].String()
	}
	all := func(uint32) bool { return true }
	require.Contains(t, lastLine(all, all), "[7].Shield=21")
	require.Contains(t, lastLine(func(seq uint32) bool { return seq != 2 }, all), "[slot 0].Shield=(code +1)")
	require.Contains(t, lastLine(all, func(seq uint32) bool { return seq == 1 }), "[slot 0].Shield=(code +1)")
}

func TestAModelThatDidNotGoByTheConnection(t *testing.T) {
	file := voyage{version: 2, learnsAt: 20, hidesModel: true}.record(t)
	profile := must(inspect.ProfileCapture(bytes.NewReader(file), fleet))
	require.Contains(t, profile.String(), fmt.Sprintf("needs model %08x", models[2]().ID))
	profile = must(inspect.ProfileCapture(bytes.NewReader(file), fleet, models[1](), models[2]()))
	require.Empty(t, profile.Notes)
}

func TestAWorldInLittleMemoryShowsNoWrongValue(t *testing.T) {
	for _, learnsAt := range []int{0, 20} {
		file := voyage{version: 2, learnsAt: learnsAt, loss: 0.2}.record(t)
		for _, limit := range []uint64{0, 2000, 5000, 12_000} {
			inspect.LimitMemory(t, limit)
			entries, _ := messagesIn(t, file, fleet)
			n := checkValues(t, entries)
			require.Positive(t, n.stopped+n.unknown, limit)
			require.Zero(t, inspect.MemoryAfter(bytes.NewReader(file), fleet))
		}
	}
}

// Three bits make an entry, so a packet can ask for hundreds of times its own size.
func TestAForgedWorldPacketTakesBoundedMemory(t *testing.T) {
	inspect.LimitMemory(t, 1<<20)
	const entries = 1<<19 - 1
	data := append(unhex("00 00 08 00 80"), bytes.Repeat([]byte{0xff}, entries*3/8+1)...) // the count, and then removals
	r := newRecording(t, fleet, 0)
	r.add(pipe.EventReceived, packetOf(1, replica.Packet[ship]{Sender: 1, Seq: 1, Data: data}))
	file := r.end()
	var profile *inspect.CaptureProfile
	allocated := testutil.Allocated(func() { profile = must(inspect.ProfileCapture(bytes.NewReader(file), fleet)) })
	require.Contains(t, profile.String(), "more states than fit in memory")
	require.Less(t, allocated, uint64(16<<20))
}

// FuzzCapture puts a forged packet into a sound capture, whose later packets then build on it.
func FuzzCapture(f *testing.F) {
	type script struct {
		of      *pipe.Protocol
		entries []*inspect.Entry
	}
	ships, _ := messagesIn(f, voyage{version: 2, learnsAt: 4}.record(f), fleet)
	updates, _ := messagesIn(f, sendKits(f, 0, kits...), small)
	scripts := []script{{fleet, ships[:24]}, {small, updates}}
	for i, s := range scripts {
		for place, e := range s.entries {
			f.Add(uint8(i), uint8(place), e.Packet)
		}
	}
	f.Fuzz(func(t *testing.T, which, place uint8, forged []byte) {
		s := scripts[int(which)%len(scripts)]
		r := newRecording(t, s.of, 0)
		for i, e := range s.entries {
			if i == int(place)%len(s.entries) {
				r.add(e.Kind, forged)
			} else {
				r.add(e.Kind, e.Packet)
			}
		}
		file := r.end()
		entries, _ := messagesIn(t, file, s.of)
		for _, e := range entries {
			require.Equal(t, -1, strings.IndexFunc(e.String(), unicode.IsControl))
		}
		require.Zero(t, inspect.MemoryAfter(bytes.NewReader(file), s.of))
	})
}
