package access

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

const (
	minSessionKey = 32
	// maxCookie keeps below the 4096 bytes past which browsers drop one in silence.
	maxCookie = 4000
)

// A jar keeps values in signed, expiring cookies. The server stores nothing, so
// that replicas need to share only the key.
type jar struct {
	key    []byte
	secure bool
}

func newJar(f Flags, secure bool) (jar, error) {
	secret, err := Secret("session-key", f.SessionKey, f.SessionKeyFile)
	switch {
	case err != nil:
		return jar{}, err
	case secret == "":
		secret = rand.Text()
	case len(secret) < minSessionKey:
		return jar{}, fmt.Errorf("the session key has fewer than %d characters: make one with openssl rand -hex 32",
			minSessionKey)
	}
	// A session holds what these flags read from a token, so it ends when they change.
	purpose := fmt.Sprintf("driftwindow cookie 1 %q %q",
		[]string{f.Issuer, f.ClientID, f.NameClaim, f.GroupsClaim}, f.ActorClaims)
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, purpose, sha256.Size)
	return jar{key, secure}, err
}

func (j jar) cookie(name string) *http.Cookie {
	name = "driftwindow-" + name
	if j.secure {
		name = "__Host-" + name // which a sibling domain cannot set
	}
	// Strict would withhold it on the way back from the provider, and from a link in a ticket.
	return &http.Cookie{Name: name, Path: "/", Secure: j.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

func (j jar) put(w http.ResponseWriter, name string, value any, lifetime time.Duration) error {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: j.key}, nil)
	if err != nil {
		return err
	}
	cookie := j.cookie(name)
	cookie.MaxAge = int(lifetime.Seconds())
	// The name is signed, so that one cookie cannot pass for another.
	terms := jwt.Claims{Audience: jwt.Audience{name}, Expiry: jwt.NewNumericDate(time.Now().Add(lifetime))}
	cookie.Value, err = jwt.Signed(signer).Claims(value).Claims(terms).Serialize()
	if err != nil {
		return err
	}
	if len(cookie.Name)+len(cookie.Value) > maxCookie {
		return errors.New("the names and groups are too long for a cookie: give roles to fewer of this person's groups")
	}
	http.SetCookie(w, cookie)
	return nil
}

// get reports whether the request has such a cookie, unaltered and unexpired.
func (j jar) get(r *http.Request, name string, into any) bool {
	cookie, err := r.Cookie(j.cookie(name).Name)
	if err != nil {
		return false
	}
	token, err := jwt.ParseSigned(cookie.Value, []jose.SignatureAlgorithm{jose.HS256})
	var terms jwt.Claims
	return err == nil && token.Claims(j.key, &terms, into) == nil &&
		terms.ValidateWithLeeway(jwt.Expected{AnyAudience: jwt.Audience{name}}, 0) == nil
}

func (j jar) drop(w http.ResponseWriter, name string) {
	cookie := j.cookie(name)
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
}
