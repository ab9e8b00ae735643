package reporter

import (
	"net/http"

	"github.com/driftwindow/driftwindow/internal/server/web"
)

func (svc *service) pages() http.Handler {
	return web.New(web.Options{Store: svc.store, Desk: svc.desk, Log: svc.log})
}
