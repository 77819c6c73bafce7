import pytest

from zsdx.app.signin.accounts import Account

TENANT, OTHER_TENANT, USER, OTHER_USER = (f"{digit * 8}-aaaa-bbbb-cccc-{digit * 12}" for digit in "1234")
ENTRA = {"tid": TENANT, "oid": USER}
WARD = ["*@ward.test"]


def account(**claims):
    return Account.from_claims({"sub": "u1", "email": "ann@ward.test"} | claims)


@pytest.mark.parametrize("claim", ["email_verified", "xms_edov"])
@pytest.mark.parametrize(
    ("value", "admitted"),
    [(value, True) for value in (True, "true", "True", "1")]
    + [(value, False) for value in (False, "false", "0", "", None, "no", [True], {})],
)
def test_an_address_counts_only_if_it_is_said_to_be_verified(claim, value, admitted):
    assert account(**{claim: value}).is_in(WARD) is admitted


@pytest.mark.parametrize(
    ("claims", "entry", "admitted"),
    [
        ({}, "*", False),
        ({"email_verified": True, "xms_edov": False}, "*@ward.test", False),
        ({"email_verified": True, "email": None}, "*", False),
        ({"email_verified": True, "email": "Ann@WARD.test"}, "ann@Ward.test", True),
        ({"email_verified": True, "email": "ann@ward.test.example"}, "*@ward.test", False),
        ({"email_verified": True, "email": "ann@wardxtest"}, "*@ward.test", False),
        ({"email_verified": True, "email": "ann@straße.test"}, "*@strasse.test", False),
        ({"email_verified": True, "email": "ann@\N{KELVIN SIGN}linik.test"}, "*@klinik.test", False),
        ({"email_verified": True, "email": "sub:u2"}, "sub:u2", False),
        ({"email_verified": True, "email": f"entra:{TENANT}/x"}, f"entra:{TENANT}/*", False),
        (
            ENTRA | {"email": None, "preferred_username": "ann@ward.test", "xms_edov": True},
            "*@ward.test",
            False,
        ),
        (ENTRA, "*@ward.test", False),
        (ENTRA, f"entra:{TENANT}/{USER.upper()}", True),
        (ENTRA, f"entra:{TENANT}/*", True),
        (ENTRA, f"entra:{TENANT}/{OTHER_USER}", False),
        (ENTRA, f"entra:{OTHER_TENANT}/{USER}", False),
        ({}, "sub:u1", True),
        ({}, "sub:U1", False),
    ],
)
def test_an_entry_admits_only_whom_it_names(claims, entry, admitted):
    assert account(**claims).is_in([entry]) is admitted


@pytest.mark.parametrize(
    ("claims", "cause", "advice"),
    [
        ({"email": "bo@else.test", "email_verified": True}, "bo@else.test is not on the list", '"sub:u1"'),
        ({"email_verified": False}, "ann@ward.test is not verified", "Have the address verified"),
        ({}, "does not say whether the address ann@ward.test is verified", "email_verified"),
        (ENTRA, "ann@ward.test", f'xms_edov in the ID token, or add "entra:{TENANT}/{USER}"'),
        ({"email": None, "preferred_username": "ann7"}, "ann7 is not on the list", '"sub:u1"'),
    ],
)
def test_a_refusal_names_the_account_the_cause_and_the_remedy(claims, cause, advice):
    refused = account(**claims)
    told, remedy = refused.why_refused(WARD)
    assert cause in told
    assert advice in remedy
    assert refused.is_in([refused.stable_id])
