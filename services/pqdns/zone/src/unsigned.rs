//! Writes a zone, or some of its names, as an unsigned zone file.

use std::path::Path;

use pqdns_wire::Rtype;

use crate::Zone;
use crate::error::Result;
use crate::node::Standing;
use crate::output::Output;
use crate::rdata::put_record;

const BLOCK_BYTES: usize = 1 << 20;

pub(crate) struct Written {
    pub records: u64,
    pub bytes: u64,
}

impl Zone {
    /// `nodes` starts with the apex.
    pub(crate) fn write_nodes(
        &self,
        nodes: impl Iterator<Item = usize>,
        path: &Path,
        what: &'static str,
    ) -> Result<Written> {
        let mut output = Output::create(path, what, &self.files(), 0)?;
        let (mut text, mut records) = (Vec::new(), 0);
        // NSD and Knot refuse a zone with data below a DNAME.
        for index in nodes.filter(|&index| self.standing(index) != Standing::BelowDname) {
            let node = self.node(index);
            let others = node.rrsets().filter(|rrset| rrset.rtype() != Rtype::SOA);
            for rrset in node.rrset(Rtype::SOA).into_iter().chain(others) {
                let ttl = rrset.ttl();
                for record in rrset.records {
                    put_record(node.owner, ttl, record.rtype, record.rdata, &mut text);
                }
            }
            records += node.records.len() as u64;
            if text.len() >= BLOCK_BYTES {
                output.write(&text)?;
                text.clear();
            }
        }
        output.write(&text)?;
        let written = Written { records, bytes: output.written_bytes };
        output.put_in_place().map(|()| written)
    }
}
