//! Drives every delivery through a simulated network, with no socket and no clock.

mod answers;
mod drafts;
mod dump;
mod every_delivery;
mod expectations;
mod key_deliveries;
mod ladders;
mod limits;
mod network;
mod papers;
mod parity;
mod recovery;
mod requesters;
mod responders;
mod sl_dnssec;
mod timers;
