package recording

import (
	"math"
	"strconv"
	"time"

	"github.com/vsm/vsm/node/plan"
)

// Value is one element of any type.
type Value struct {
	Type plan.Type
	bits uint64 // of a signed integer, with its sign extended
}

// ValueOf returns the element at the start of some bytes.
func ValueOf(kind plan.Type, raw []byte) Value {
	var word [8]byte
	copy(word[:], raw[:kind.Size()])
	v := Value{kind, order.Uint64(word[:])}
	if spare := 64 - 8*kind.Size(); v.signed() {
		v.bits = uint64(int64(v.bits<<spare) >> spare)
	}
	return v
}

func (v Value) signed() bool { return v.Type >= plan.Int8 && v.Type <= plan.Int64 }

// Int returns the value of an integer or a bool, if an int64 can hold it.
func (v Value) Int() (n int64, ok bool) {
	return int64(v.bits), v.signed() || v.Type < plan.Float32 && v.bits <= math.MaxInt64
}

// Float returns the nearest float64.
func (v Value) Float() float64 {
	switch {
	case v.Type == plan.Float64:
		return math.Float64frombits(v.bits)
	case v.Type == plan.Float32:
		return float64(math.Float32frombits(uint32(v.bits)))
	case v.signed():
		return float64(int64(v.bits))
	}
	return float64(v.bits)
}

// Append writes the shortest decimal that reads back as the same value. A bool is 0 or 1.
func (v Value) Append(to []byte) []byte {
	switch {
	case v.signed():
		return strconv.AppendInt(to, int64(v.bits), 10)
	case v.Type < plan.Float32:
		return strconv.AppendUint(to, v.bits, 10)
	}
	x, format := v.Float(), byte('f')
	if size := math.Abs(x); math.IsInf(x, 1) {
		return append(to, "Inf"...)
	} else if size != 0 && (size < 1e-6 || size >= 1e15) {
		format = 'e'
	}
	return strconv.AppendFloat(to, x, format, -1, 8*v.Type.Size())
}

func (v Value) String() string { return string(v.Append(nil)) }

// Seconds is a time that prints as exact decimal seconds.
type Seconds time.Duration

// Append writes it without a unit.
func (s Seconds) Append(to []byte) []byte {
	const second = int64(time.Second)
	to = strconv.AppendInt(to, int64(s)/second, 10)
	if fraction := int64(s) % second; fraction > 0 {
		point := len(to)
		to = strconv.AppendInt(to, second+fraction, 10)
		for to[point] = '.'; to[len(to)-1] == '0'; {
			to = to[:len(to)-1]
		}
	}
	return to
}

func (s Seconds) String() string { return string(s.Append(nil)) + "s" }
