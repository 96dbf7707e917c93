"""Moving a session off the features of an earlier release, which hold rare words."""

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.fits.inputs import FitInputs
from sparseband.service.pools.features import load_featurizer
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.pools.refits import Refit, refit, store_refit
from sparseband.service.storage.schema import pools
from sparseband.service.storage.sessions import (
    FeatureSpace,
    forget_learner_state,
    session_by_key,
    update_session,
)


def renew_features(context: Context, pool: ReadyPool, inputs: FitInputs) -> bool:
    """Says whether the fit must read its inputs again. Stored models keep their own features."""
    session = inputs.session
    if load_featurizer(context, session.feature_space).discreet:
        return False
    if inputs.last_model and not session.can_refit:  # its epochs build on each other
        return False
    newest, new = load_featurizer(context, FeatureSpace(pool.key, pool.featurizer)), None
    try:
        if not newest.discreet:
            new = Refit.of(*refit(context, pool, newest))
        (new.featurizer if new else newest).without(set(session.hidden_columns))
    except InputError:  # it has nothing else to learn from, so its models stay with admins
        return False
    with context.database.write() as db:
        db.execute(sa.select(pools.c.key).where(pools.c.key == pool.key).with_for_update())
        if ready_pool(context, db, pool.key) == pool:
            revision = store_refit(db, pool, new).featurizer if new else pool.featurizer
            update_session(db, session_by_key(db, session.key, lock=True), featurizer=revision)
            forget_learner_state(db, session)
    return True
