package web

import (
	"cmp"
	"net/url"
)

const wholeList = "/incidents"

// backQuery returns what tells an incident's page the URL of the list that led to it.
func backQuery(list string) string {
	if list == wholeList {
		return ""
	}
	return address("", url.Values{"back": {list}})
}

// back returns the URL of the list that led to this page. A link cannot make it anything but a list.
func (req pageRequest) back() string {
	u, err := url.Parse(cmp.Or(req.URL.Query().Get("back"), wholeList))
	if err != nil || u.Path != wholeList && u.Path != "/timeline" {
		return wholeList
	}
	return address(u.Path, u.Query())
}
