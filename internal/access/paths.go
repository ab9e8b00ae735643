package access

// The gate's own routes, which exist only with sign-in.
const (
	signInPath   = "/auth/sign-in"
	callbackPath = "/auth/callback"
	// SignOutPath takes a POST with no fields.
	SignOutPath   = "/auth/sign-out"
	signedOutPath = "/auth/signed-out"
)
