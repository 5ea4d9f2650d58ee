package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/contentd/contentd/internal/ref"
)

func tracePath(trace string) string       { return "/t/" + trace }
func spanPath(trace, span string) string  { return "/t/" + trace + "/" + span }
func payloadPath(reference string) string { return "/r?ref=" + url.QueryEscape(reference) }

// PathOf is the page for what someone pasted: a trace id, a traceparent, TRACE/SPAN or a reference.
func PathOf(pasted string) (string, error) {
	pasted = unquote(pasted)
	if ref.Is(pasted) {
		reference, err := ref.Parse(pasted)
		return payloadPath(reference.String()), err
	}
	traceText, spanText, hasSpan := strings.Cut(pasted, "/")
	trace, err := ref.ParseTraceID(traceText)
	if err != nil || !hasSpan {
		return tracePath(trace.String()), err
	}
	span, err := ref.ParseSpanID(spanText)
	return spanPath(trace.String(), span.String()), err
}

// unquote drops what comes along when a value is copied from JSON or from a chat.
func unquote(pasted string) string { return strings.Trim(pasted, " \t\r\n\"'`,") }

// jump takes a POST, since people paste email addresses into that box too.
func jump(w http.ResponseWriter, r *http.Request) error {
	path, err := PathOf(r.PostFormValue("id"))
	if err != nil {
		return err
	}
	return redirect(w, r, path)
}
