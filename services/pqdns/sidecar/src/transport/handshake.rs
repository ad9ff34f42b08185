//! TLS 1.3, as TLS and QUIC both use it. The server signs its own certificate, and the client takes any (RFC 9539, 4.6.3.4).

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use pqdns_delivery::Cryptography;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::aws_lc_rs::{default_provider, kx_group};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ServerSessionMemoryCache;
use rustls::version::TLS13;
use rustls::{ClientConfig, DigitallySignedStruct, Error, ServerConfig, SignatureScheme};

/// From 53 to 853.
const PORT_OFFSET: u16 = 800;
/// That a server keeps for resumption. It gives two to each connection.
const MAX_SESSIONS: usize = 16_384;

/// Where the server at this address takes encrypted queries.
pub(super) fn address_of(plain: SocketAddr) -> io::Result<SocketAddr> {
    let too_high = || io::Error::other(format!("TLS and QUIC take the port {PORT_OFFSET} above {plain}'s"));
    Ok(SocketAddr::new(plain.ip(), plain.port().checked_add(PORT_OFFSET).ok_or_else(too_high)?))
}

/// It offers one key exchange, so that a result cannot come from the other.
pub(super) fn client(alpn: &[u8], key_exchange: Cryptography) -> io::Result<ClientConfig> {
    let group = match key_exchange {
        Cryptography::Classical => kx_group::X25519,
        Cryptography::PostQuantum => kx_group::X25519MLKEM768,
    };
    let provider = CryptoProvider { kx_groups: vec![group], ..default_provider() };
    // Seeding the generator takes milliseconds, which the first handshake should not pay.
    provider.secure_random.fill(&mut [0]).map_err(|_| io::Error::other("TLS has no random numbers"))?;
    let verifier = Arc::new(AnyCertificate(provider.signature_verification_algorithms));
    let builder = ClientConfig::builder_with_provider(provider.into()).with_protocol_versions(&[&TLS13]);
    let builder = builder.map_err(io::Error::other)?.dangerous().with_custom_certificate_verifier(verifier);
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![alpn.into()];
    Ok(config)
}

pub(super) fn server(alpn: &[u8], certificate: Cryptography) -> io::Result<ServerConfig> {
    let algorithm = match certificate {
        Cryptography::Classical => &rcgen::PKCS_ECDSA_P256_SHA256,
        Cryptography::PostQuantum => &rcgen::PKCS_ML_DSA_44,
    };
    let make = || -> Result<ServerConfig, Box<dyn std::error::Error + Send + Sync>> {
        let key = rcgen::KeyPair::generate_for(algorithm)?;
        let certificate = rcgen::CertificateParams::new(["ns.example".into()])?.self_signed(&key)?;
        let builder = ServerConfig::builder_with_provider(default_provider().into());
        let builder = builder.with_protocol_versions(&[&TLS13])?.with_no_client_auth();
        Ok(builder.with_single_cert(vec![certificate.into()], key.into())?)
    };
    let mut config = make().map_err(io::Error::other)?;
    config.alpn_protocols = vec![alpn.into()];
    config.session_storage = ServerSessionMemoryCache::new(MAX_SESSIONS);
    Ok(config)
}

/// The handshake's signature is still checked, so its cost is measured.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
