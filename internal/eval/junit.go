package eval

import (
	"encoding/xml"
	"io"
	"strconv"
)

// JUnitSuite is a named group of tests.
type JUnitSuite struct {
	Name  string
	Tests []JUnitTest
}

// JUnitTest is one test. It passed if Failure is empty.
type JUnitTest struct {
	Name            string
	Seconds         float64
	Failure, Output string
}

type xmlSuite struct {
	Name     string    `xml:"name,attr"`
	Tests    int       `xml:"tests,attr"`
	Failures int       `xml:"failures,attr"`
	Cases    []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *xmlFailure `xml:"failure"`
	Output  string      `xml:"system-out,omitempty"`
}

type xmlFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes suites in the XML that CI systems display.
func WriteJUnit(w io.Writer, suites []JUnitSuite) error {
	var document struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suites  []xmlSuite `xml:"testsuite"`
	}
	for _, suite := range suites {
		element := xmlSuite{Name: suite.Name, Tests: len(suite.Tests)}
		for _, test := range suite.Tests {
			c := xmlCase{Name: test.Name, Class: suite.Name, Time: strconv.FormatFloat(test.Seconds, 'f', 6, 64), Output: test.Output}
			if test.Failure != "" {
				c.Failure = &xmlFailure{test.Failure, test.Failure}
				element.Failures++
			}
			element.Cases = append(element.Cases, c)
		}
		document.Suites = append(document.Suites, element)
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}
