//! Digests and what is built from them: DS, NSEC3 hashes, HMAC and HKDF.

use openssl::sha::{Sha1, Sha256, Sha512, sha1, sha384};
use pqdns_wire::{Dnskey, Ds, Name};

pub const DS_SHA256: u8 = 2;

/// OpenSSL 3's one-call digest looks the algorithm up each time, under a lock that all threads share.
pub fn sha256(message: &[u8]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    hasher.update(message);
    hasher.finish()
}

/// Whether [`ds_for`] knows this digest type.
pub fn knows_ds_digest(digest_type: u8) -> bool {
    matches!(digest_type, 1 | DS_SHA256 | 4)
}

/// `None` for an unknown digest type.
pub fn ds_for(owner: &Name, key: &Dnskey, digest_type: u8) -> Option<Ds> {
    let input = [&owner.as_slice().to_ascii_lowercase()[..], &key.rdata()].concat();
    let digest = match digest_type {
        1 => sha1(&input).to_vec(),
        DS_SHA256 => sha256(&input).to_vec(),
        4 => sha384(&input).to_vec(),
        _ => return None,
    };
    Some(Ds { key_tag: key.tag(), algorithm: key.algorithm, digest_type, digest: digest.into() })
}

/// RFC 5155, 5. The caller limits `iterations`.
pub fn nsec3_hash(name: &Name, salt: &[u8], iterations: u16) -> [u8; 20] {
    let round = |input: &[u8]| {
        let mut hasher = Sha1::new();
        hasher.update(input);
        hasher.update(salt);
        hasher.finish()
    };
    (0..iterations).fold(round(&name.as_slice().to_ascii_lowercase()), |hash, _| round(&hash))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hash {
    Sha256,
    Sha512,
}

impl Hash {
    fn of(self, head: &[u8], tail: &[u8]) -> Vec<u8> {
        macro_rules! hash {
            ($hasher:ty) => {{
                let mut hasher = <$hasher>::new();
                hasher.update(head);
                hasher.update(tail);
                hasher.finish().to_vec()
            }};
        }
        match self {
            Self::Sha256 => hash!(Sha256),
            Self::Sha512 => hash!(Sha512),
        }
    }

    pub fn output_bytes(self) -> usize {
        match self {
            Self::Sha256 => 32,
            Self::Sha512 => 64,
        }
    }

    /// RFC 2104. OpenSSL 3.0's own takes 15 µs to import each key, which would be measured as SL-DNSSEC's cost.
    pub fn hmac(self, key: &[u8], message: &[u8]) -> Vec<u8> {
        let block_bytes = 2 * self.output_bytes();
        let mut block = if key.len() > block_bytes { self.of(key, &[]) } else { key.to_vec() };
        block.resize(block_bytes, 0);
        let padded = |pad: u8| block.iter().map(|byte| byte ^ pad).collect::<Vec<_>>();
        self.of(&padded(0x5c), &self.of(&padded(0x36), message))
    }

    /// Compares in constant time.
    pub fn verify_hmac(self, key: &[u8], message: &[u8], mac: &[u8]) -> bool {
        mac.len() == self.output_bytes() && openssl::memcmp::eq(&self.hmac(key, message), mac)
    }

    /// RFC 5869 with no salt, for one block of output. OpenSSL 3.0's own HKDF takes at most 2,048 bytes of
    /// `info`, which a level-V ciphertext with two long names exceeds.
    pub fn hkdf(self, secret: &[u8], info: &[u8]) -> Vec<u8> {
        let extracted = self.hmac(&vec![0; self.output_bytes()], secret);
        self.hmac(&extracted, &[info, &[1]].concat())
    }
}

#[cfg(test)]
mod tests {
    use openssl::hash::MessageDigest;
    use openssl::pkey::PKey;
    use openssl::sign::Signer;

    use super::Hash;

    #[test]
    fn hmac_agrees_with_openssl_for_keys_around_the_block_size() {
        for (hash, digest) in
            [(Hash::Sha256, MessageDigest::sha256()), (Hash::Sha512, MessageDigest::sha512())]
        {
            for length in [1, 32, 63, 64, 65, 127, 128, 129, 200] {
                let key: Vec<u8> = (0..length).collect();
                let imported = PKey::hmac(&key).unwrap();
                let expected =
                    Signer::new(digest, &imported).unwrap().sign_oneshot_to_vec(b"message").unwrap();
                assert_eq!(hash.hmac(&key, b"message"), expected, "{hash:?} {length}");
            }
        }
    }
}
