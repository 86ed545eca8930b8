package released_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/schemalock"
)

// This file is the formats that the third release adds, but for calls and generated Go.

const third = "3"

// A serial is sent as text, by a conversion.
type serial uint32

type stepped struct {
	Gold     int           `pk:"min=-100,max=5000,step=50" try:"-100|24|25|5000"`
	Unranged int32         `pk:"step=10" try:"-15|0|12345"`
	Checked  uint32        `pk:"uint8,min=0,max=1000,step=4,check" try:"0|2|1000"`
	Cooldown time.Duration `pk:"min=0s,max=1m,step=100ms,default=5s" try:"5000000000|149999999|60000000000"`
	Seconds  time.Time     `pk:"step=1s"`
	Millis   *time.Time    `pk:"step=1ms"`
	Size     uint8         `try:"2"`
	Less     string        `pk:"count=Size*3-4" try:"ab|cd"`
	Retagged sql.NullInt16
	Serials  []serial `pk:"maxlen=4|10" try:"0|7|4000000000"`
}

type trailing struct {
	Kind  uint8
	Items []uint16 `pk:"count=rest" try:"1|513"`
}

func init() {
	format := func(s serial) string { return strconv.FormatUint(uint64(s), 10) }
	parse := func(text string) (serial, error) {
		n, err := strconv.ParseUint(text, 10, 32)
		return serial(n), err
	}
	must(0, pk.RegisterConversion(format, parse))
	must(0, pk.Retag[sql.NullInt16]("Int16", "varint,default=0"))
}

func TestStepsCountsAndConversions(t *testing.T) {
	forReleases(t, third, func(r release) {
		values[stepped](r, "stepped", 1)
		values[trailing](r, "trailing", 1)
	})
}

// A walker has codes of each kind, and a field that keeps its ordinary patch.
type walker struct {
	ID     uint16        `pk:"key"`
	At     pk.Vector2    `pk:"min=0,max=1024,step=0.25"`
	Speed  int8          `pk:"bits=4"`
	Facing pk.Quaternion `pk:"quat32"`
	Steps  uint64
	Target *uint8
	Name   string
}

func walkers(tick int) (all []walker) {
	for id := tick / 40; id < 6+tick/40; id++ {
		w := walker{ID: uint16(id), Speed: int8(id % 4), Steps: 1<<32 - 50 + uint64(tick), Name: strconv.Itoa(tick / 25)}
		w.At = pk.Vector2{X: float32(tick * (id % 4)), Y: float32(tick / 8)}
		w.Facing = pk.Quaternion{Z: float32(tick%32) / 32, W: 1}
		if tick%30 < 20 {
			target := uint8(tick / 3)
			w.Target = &target
		}
		all = append(all, w)
	}
	return all
}

// The model is the release's own, since a later trainer may make a better one.
func TestLearnedPackets(t *testing.T) {
	forReleases(t, third, func(r release) {
		var model replica.Model
		require.NoError(r, pk.Unmarshal(r.file("walkers.model", func() []byte {
			learner := must(replica.NewLearner[uint16, walker]())
			for tick := range 200 {
				require.NoError(r, learner.Observe(walkers(tick)))
			}
			return must(pk.Marshal(must(learner.Model())))
		}), &model))

		world := must(replica.NewWorld[uint16, walker]())
		sender := must(world.NewSender())
		acker, receiver := must(replica.NewReceiver[uint16, walker](100)), must(replica.NewReceiver[uint16, walker](100))
		require.NoError(r, errors.Join(acker.Use(model), receiver.Use(model), sender.Use(model)))
		var packets [][]byte
		codings := map[uint8]bool{}
		for tick := range 60 {
			var visible []replica.Interest[uint16]
			for _, w := range walkers(tick) {
				visible = append(visible, replica.Interest[uint16]{Key: w.ID, Priority: 1})
			}
			require.NoError(r, world.Commit(walkers(tick)))
			packet := must(sender.Next(visible, 500))
			if isLost := tick%7 == 6; isLost {
				continue
			}
			must(acker.Receive(packet))
			if tick%3 == 0 {
				sender.Ack(acker.Ack())
			}
			codings[packet.Coding] = true
			packet.Sender = 7 // in place of the sender's, which is random
			packets = append(packets, must(pk.Marshal(packet)))
		}
		require.Len(r, codings, 3)
		r.series("learned-packets", packets, func(data []byte) (any, error) {
			var packet replica.Packet[walker]
			require.NoError(r, pk.Unmarshal(data, &packet))
			return receiver.Receive(packet)
		})
	})
}

// The lock has the pipes of models and of calls, and lines that stand for a repeated block.
func TestLockOfALiveGame(t *testing.T) {
	game := pipe.MustProtocol(pipe.List(replica.Define[uint16, walker]("walkers", 1, 2).WithModels(3, 4), buy, pipe.Define[bare]("bare", 5)))
	forReleases(t, third, func(r release) {
		lock := filepath.Join(r.folder, "live.lock")
		if r.writing {
			require.NoError(r, schemalock.Write(lock, []any{game}))
		}
		require.NoError(r, schemalock.Check(lock, []any{game}))
	})
}

func TestCaptures(t *testing.T) {
	forReleases(t, third, func(r release) {
		file := r.file("capture.bin", func() []byte {
			var file bytes.Buffer
			recorder := must(capture.NewWriter(&file, 1<<20))
			a, b := testutil.TCPPair(r)
			peer := make(chan *pipe.Conn)
			go func() {
				peer <- must(pipe.Open(context.Background(), pipe.Stream(b), protocol, pipe.Config{Tap: recorder}))
			}()
			conn := open(pipe.Stream(a))
			sendScript(r, conn)
			ended := requireScript(r, protocol, <-peer)
			require.NoError(r, errors.Join(conn.Close(), <-ended, recorder.Close()))
			return file.Bytes()
		})

		var records []string
		for record, err := range capture.Read(bytes.NewReader(file), protocol) {
			require.NoError(r, err)
			records = append(records, fmt.Sprintf("%v in version %d: %x", record.Kind, record.Conn.Version, record.Packet))
		}
		packet := must(pipe.Append(nil, protocol, "header", script[0].(Header)))
		packet = must(pipe.Append(packet, protocol, "unit", script[1].(Unit)))
		packet = must(pipe.Append(packet, protocol, "chat", script[2].(string)))
		require.Equal(r, []string{"began in version 2: ", fmt.Sprintf("received in version 2: %x", packet), "ended in version 2: "}, records)
	})
}
