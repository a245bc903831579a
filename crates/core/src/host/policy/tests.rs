use super::ListName::*;
use super::*;

#[test]
fn an_entry_has_one_spelling_and_only_a_change_raises_the_version() {
    let policy = Policy::NONE.add(DenyHosts, "B.example., *.bücher.example").unwrap();
    assert_eq!((policy.version, &*policy.text(DenyHosts)), (1, "b.example xn--bcher-kva.example"));
    assert_eq!(policy.add(DenyHosts, "b.EXAMPLE").unwrap(), policy);
    assert_eq!(policy.remove(DenyHosts, "c.example", "").unwrap(), policy);
    let policy = policy.remove(DenyHosts, "BÜCHER.example", "").unwrap();
    assert_eq!((policy.version, &*policy.text(DenyHosts)), (2, "b.example"));
}

#[test]
fn a_namespace_has_one_cap_and_one_base_url_and_the_policys_wins() {
    let policy = Policy::NONE.add(MaxLinks, "a=5 =9").unwrap().add(MaxLinks, "a=06").unwrap();
    assert_eq!(MaxLinks.merge("a=1,b=2", policy.list(MaxLinks)), "b=2 =9 a=6");
    assert!(policy.add(MaxLinks, "c=1 c=2").unwrap_err().message.contains("second value"));

    let policy = policy.set(BaseUrl, "https://s.example/a,b?c= a=https://a.example").unwrap();
    assert_eq!(
        BaseUrl.merge("https://old.example/ b=https://b.example/", policy.list(BaseUrl)),
        "b=https://b.example/ https://s.example/a,b?c= a=https://a.example/"
    );
    assert_eq!(policy.remove(BaseUrl, "= a", "").unwrap().text(BaseUrl), "");
}

#[test]
fn what_a_setting_still_gives_cannot_be_removed() {
    let policy = Policy::NONE.add(MaxLinks, "a=7").unwrap();
    for (name, entry, setting) in [
        (DenyHosts, "bad.example", "BAD.example."),
        (NsAllowHosts, "a=x.example", "a=x.example"),
        (MaxLinks, "a", "a=5"),
        (MaxLinks, "a=5", "a=5"),
    ] {
        assert!(policy.remove(name, entry, setting).unwrap_err().message.contains("would stay"));
    }
    assert_eq!(policy.remove(MaxLinks, "a=7", "a=5").unwrap().text(MaxLinks), "");
}

#[test]
fn a_copy_must_be_later_and_keep_every_denied_host() {
    let own = Policy::NONE.add(NsDenyHosts, "a=x.example").unwrap();
    let rival = Policy::NONE.add(AllowHosts, "y.example").unwrap();
    let refusal = |copy: &Policy| own.check_may_become(copy).err().map(|error| error.message);
    assert_eq!(refusal(&own), None);
    assert_eq!(refusal(&own.add(MaxLinks, "a=1").unwrap()), None);
    assert!(refusal(&rival).unwrap().contains("no later"));
    assert!(refusal(&rival.add(MaxLinks, "a=1").unwrap()).unwrap().contains("a=x.example"));
}

#[test]
fn any_policy_comes_back_from_its_record_and_any_damage_is_seen() {
    let mut random = fastrand::Rng::with_seed(22);
    let mut policy = Policy::NONE;
    for _ in 0..300 {
        let name = *random.choice(ListName::ALL).unwrap();
        let (namespace, number) = (["", "a", "B.c"][random.usize(..3)], random.u8(..9));
        let entry = match name {
            BaseUrl => format!("n{namespace}=https://é.example/{number},x"),
            AllowHosts | DenyHosts => ["[::1]", "0x7f.1", "*.zip"][usize::from(number % 3)].into(),
            NsAllowHosts | NsDenyHosts => format!("{namespace}=H{number}.example"),
            MaxLinks | MaxBytes => format!("{namespace}={number}"),
        };
        let changed =
            if random.bool() { policy.add(name, &entry) } else { policy.remove(name, &entry, "") };
        policy = changed.unwrap();
        let mut record = policy.encode().unwrap().into_bytes();
        assert_eq!(Policy::decode(&record).as_ref(), Ok(&policy));
        let place = random.usize(..record.len() - 1);
        assert!(Policy::decode(&record[..place]).is_err());
        record[place] ^= 1 << random.u8(..8);
        assert!(Policy::decode(&record).is_err());
    }
    assert!(policy.version > 100);
}
