package reporter

import (
	"net/http"

	"github.com/driftwindow/driftwindow/internal/web"
)

func (svc *service) pages() http.Handler {
	return web.New(web.Options{Store: svc.store, Desk: svc.desk, Log: svc.log})
}
