//! The algorithm catalogue, and the only caller of liboqs and OpenSSL.
