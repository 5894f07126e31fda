//! Web Push on the wire: the encryption of RFC 8291 and the signature of RFC 8292.

use aws_lc_rs::error::Unspecified;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use aws_lc_rs::{aead, agreement, hmac};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde_json::json;

const RECORD_BYTES: u32 = 4096;
const AUTH_BYTES: usize = 16;

/// A browser's public key, and the secret that it shares with the sender.
pub(super) struct Recipient {
    key: Vec<u8>,
    auth: Vec<u8>,
}

impl Recipient {
    pub(super) fn parse(p256dh: &str, auth: &str) -> Option<Self> {
        let [key, auth] = [p256dh, auth].map(|text| BASE64.decode(text.trim_end_matches('=')).ok());
        let recipient = Self { key: key?, auth: auth.filter(|auth| auth.len() == AUTH_BYTES)? };
        recipient.encrypt(&[]).is_ok().then_some(recipient)
    }

    /// A body in the `aes128gcm` encoding, of one record.
    pub(super) fn encrypt(&self, message: &[u8]) -> Result<Vec<u8>, Unspecified> {
        self.encrypt_with(
            &agreement::PrivateKey::generate(&agreement::ECDH_P256)?,
            rand::random(),
            message,
        )
    }

    fn encrypt_with(
        &self,
        own: &agreement::PrivateKey,
        salt: [u8; 16],
        message: &[u8],
    ) -> Result<Vec<u8>, Unspecified> {
        let (own_key, theirs) = (
            own.compute_public_key()?,
            agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, &self.key),
        );
        let info = [b"WebPush: info\0", &*self.key, own_key.as_ref()].concat();
        let secret = agreement::agree(own, theirs, Unspecified, |shared| {
            Ok(derive(&self.auth, shared, &info))
        })?;
        let key = derive(&salt, secret.as_ref(), b"Content-Encoding: aes128gcm\0");
        let nonce = derive(&salt, secret.as_ref(), b"Content-Encoding: nonce\0");

        let cipher =
            aead::LessSafeKey::new(aead::UnboundKey::new(&aead::AES_128_GCM, &key.as_ref()[..16])?);
        let nonce = aead::Nonce::try_assume_unique_for_key(&nonce.as_ref()[..12])?;
        // The 2 says that this is the last record.
        let mut record = [message, &[2]].concat();
        cipher.seal_in_place_append_tag(nonce, aead::Aad::empty(), &mut record)?;
        let key_length = [own_key.as_ref().len() as u8];
        Ok([&salt[..], &RECORD_BYTES.to_be_bytes(), &key_length, own_key.as_ref(), &record]
            .concat())
    }
}

/// HKDF, for no more than one block of output.
fn derive(salt: &[u8], secret: &[u8], info: &[u8]) -> hmac::Tag {
    let mac = |key: &[u8], data: &[u8]| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), data);
    mac(mac(salt, secret).as_ref(), &[info, &[1]].concat())
}

/// The key that a push service knows the sender by.
pub(super) struct Sender(EcdsaKeyPair);

impl Sender {
    /// A new one, as the text that is stored.
    pub(super) fn generate() -> Result<String, Unspecified> {
        Ok(BASE64.encode(EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING)?.to_pkcs8v1()?))
    }

    pub(super) fn parse(stored: &str) -> Option<Self> {
        EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &BASE64.decode(stored).ok()?)
            .ok()
            .map(Self)
    }

    pub(super) fn public_key(&self) -> String {
        BASE64.encode(self.0.public_key())
    }

    /// The `Authorization` header for a service's origin, until a time in seconds.
    pub(super) fn authorization(
        &self,
        origin: &str,
        contact: &str,
        until: i64,
    ) -> Result<String, Unspecified> {
        let parts = [
            json!({"typ": "JWT", "alg": "ES256"}),
            json!({"aud": origin, "exp": until, "sub": contact}),
        ];
        let signed = parts.map(|part| BASE64.encode(part.to_string())).join(".");
        let signature = self.0.sign(&aws_lc_rs::rand::SystemRandom::new(), signed.as_bytes())?;
        Ok(format!("vapid t={signed}.{}, k={}", BASE64.encode(signature), self.public_key()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The worked example of RFC 8291, section 5.
    #[test]
    fn a_message_is_encrypted_as_the_standard_does_it() {
        let browser = "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
        let recipient = Recipient::parse(browser, "BTBZMqHH6r4Tts7J_aSIgg").unwrap();
        let own = BASE64.decode("yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw").unwrap();
        let own = agreement::PrivateKey::from_private_key(&agreement::ECDH_P256, &own).unwrap();
        let salt = BASE64.decode("DGv6ra1nlYgDCS1FRnbzlw").unwrap().try_into().unwrap();
        let body = recipient.encrypt_with(&own, salt, b"When I grow up, I want to be a watermelon");
        let expected = "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6Tlz\
                        AC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN";
        assert_eq!(BASE64.encode(body.unwrap()), expected);
        assert!(
            Recipient::parse(&browser.replace("BCV", "BCW"), "BTBZMqHH6r4Tts7J_aSIgg").is_none()
        );
    }
}
