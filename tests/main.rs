//! The module, on real servers. `scripts/test` runs these.

mod support;

mod bloom;
mod bloom_key_list;
mod campaigns;
mod cluster;
mod create;
mod docs;
mod durability;
mod eviction;
mod hidden_slots;
mod hostile;
mod ids;
mod layout;
mod lifecycle;
mod manage;
mod model;
mod native;
mod neighbour;
mod ownership;
mod permissions;
mod policy;
mod policy_cluster;
mod public_data;
mod records;
mod released;
mod resharding;
mod restore;
mod settings;
mod shorten;
mod strategies;
mod takedown;
mod tenants;
mod urls;
mod visits;
