package steps_test

import (
	"bytes"
	"net/netip"
	"os/exec"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/steps"
)

func TestAUsersCodeSplitsARecordIntoRuns(t *testing.T) {
	type mixed struct {
		A, B uint8
		Addr netip.Addr
		C    string
	}
	b := bindtest.Of[mixed](t)
	programs, _ := steps.Compile(b.Plan, steps.Options{})
	record := b.RootNode().Fields
	require.Nil(t, programs.Records[record.ID])
	require.Equal(t, 2, programs.Runs[record.Fields[0].ID].Fields)
	require.Nil(t, programs.Runs[record.Fields[2].ID])
	require.Equal(t, 1, programs.Runs[record.Fields[3].ID].Fields)
}

func TestAProgramDeclinesWhatIsWrong(t *testing.T) {
	type small struct {
		N []uint8 `pk:"bits=3"`
	}
	b := bindtest.Of[small](t)
	accelerator, _ := steps.Compile(b.Plan, steps.Options{})
	program, v := accelerator.Message, small{[]uint8{1, 7}}
	data, ok := program.Append(nil, unsafe.Pointer(&v), 1)
	require.Equal(t, []any{[]byte{2, 0b111_001}, true}, []any{data, ok})
	_, ok = program.Append(nil, unsafe.Pointer(&small{[]uint8{8}}), 1)
	require.False(t, ok)
	for memory, want := range map[uint64]int{1: -1, 2: 2} {
		length, _ := program.Consume(data, unsafe.Pointer(&v), 1, memory)
		require.Equal(t, want, length)
	}
}

func TestTheCursorsSmallMethodsInline(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the compiler's costs differ by CPU")
	}
	report, err := exec.Command("go", "build", "-gcflags=-m", ".").CombinedOutput()
	require.NoError(t, err)
	for _, method := range []string{"out.fixed", "out.bits", "out.bit1", "in.bit1", "out.lacks", "in.peek", "in.window", "in.skip", "in.shortLength", "(*item).rank"} {
		require.True(t, bytes.Contains(report, []byte("can inline "+method+"\n")), method)
	}
}
