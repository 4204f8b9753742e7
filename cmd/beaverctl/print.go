package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// printer puts results on stdout, and remarks on stderr.
type printer struct {
	out, err io.Writer
	json     bool
}

// show prints an answer as one line of JSON, or else as forPeople does.
func (p printer) show(answer proto.Message, forPeople func()) error {
	if !p.json {
		forPeople()
		return nil
	}
	encoded, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(answer)
	if err != nil {
		return err
	}
	var stable bytes.Buffer // protojson varies its spacing on purpose.
	if err := json.Compact(&stable, encoded); err != nil {
		return err
	}
	_, err = fmt.Fprintln(p.out, &stable)
	return err
}

func (p printer) linef(format string, args ...any) {
	fmt.Fprintln(p.out, printable(fmt.Sprintf(format, args...)))
}

func (p printer) lines(text string) {
	for line := range strings.Lines(text) {
		p.linef("%s", strings.TrimSuffix(line, "\n"))
	}
}

func (p printer) warnf(format string, args ...any) {
	fmt.Fprintf(p.err, "beaverctl: warning: "+format+"\n", args...)
}

// table prints aligned columns. Each row has a cell for each word of the heading.
func (p printer) table(heading string, rows [][]string) {
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(heading, " ", "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // There is nowhere else to report it.
}

func localTime(at *timestamppb.Timestamp) string { return at.AsTime().Local().Format(time.DateTime) }

func decimal[N int | uint32 | uint64](n N) string { return fmt.Sprint(n) }

// printable keeps others' text from steering the terminal, or forging a row.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// delivered ends a command that made a change. It fails if any worker rejected it.
func (p printer) delivered(answer proto.Message, delivery *beaverv1.Delivery, forPeople func()) error {
	if err := p.show(answer, forPeople); err != nil {
		return err
	}
	if silent := delivery.GetSilent(); len(silent) > 0 {
		p.warnf("no answer from %s, which will take the change on recovering", printable(strings.Join(silent, ", ")))
	}
	var report strings.Builder
	for _, rejection := range delivery.GetRejected() {
		fmt.Fprintf(&report, "\n  %s", printable(rejection.GetWorker()+": "+describeRejection(rejection)))
	}
	if report.Len() > 0 {
		return fmt.Errorf("it is stored, but was rejected by:%s", &report)
	}
	return nil
}

func describeRejection(rejection *beaverv1.Rejection) string {
	if kept := rejection.GetKeptRevision(); kept > 0 {
		return fmt.Sprintf("%s (it still serves revision %d)", rejection.GetReason(), kept)
	}
	return rejection.GetReason()
}

func describeDelivery(delivery *beaverv1.Delivery) string {
	accepted := len(delivery.GetAccepted())
	asked := accepted + len(delivery.GetRejected()) + len(delivery.GetSilent())
	if asked == 0 {
		return "no worker is connected"
	}
	return fmt.Sprintf("accepted by %d of %s", accepted, count(asked, "worker"))
}
