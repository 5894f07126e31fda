//! Single sign-on, through the OpenID Connect provider that the operator has set.

use super::Nothing;

answer! {
    pub struct SsoOffer {
        /// What to call the provider. Null if there is none.
        pub name: Option<String>,
    }

    pub struct SsoRedirect {
        /// Where to send the browser.
        pub url: String,
    }

    pub struct SsoLink {
        pub linked: bool,
    }
}

/// Where the provider's answer is taken, under the workspace whose cookies it needs.
pub const SSO_RETURN_PATH: &str = "/sso/return";

routes! {
    /// Says whether there is single sign-on.
    GET_SSO: Get "/sso", ((), Nothing) -> 200 SsoOffer;
    /// Begins signing in with an identity that has been linked.
    SSO_SIGN_IN: Post "/sso/sign-in", ((), Nothing) -> 200 SsoRedirect;
    /// Begins linking an identity to the person who is signed in.
    SSO_LINK: Post "/sso/link", ((), Nothing) -> 200 SsoRedirect;
    /// Says whether the person who is signed in has a linked identity.
    GET_SSO_LINK: Get "/sso/link", ((), Nothing) -> 200 SsoLink;
    /// Unlinks their identity.
    SSO_UNLINK: Delete "/sso/link", ((), Nothing) -> 204 ();
}
