"""What the encoders that run a pretrained network have in common."""

from pydantic import PositiveInt

from sparseband.errors import InputError
from sparseband.features.encoder import Encoder
from sparseband.tables.schema import Column


class PretrainedEncoder(Encoder):
    column: str
    model: str  # `owner/name@commit` on the model hub, or a folder
    digest: str  # of the model's files, and of how they are used
    width: PositiveInt

    @property
    def derived(self) -> Column:
        """The column that keeps the vectors, so that they are computed once."""
        return Column(name=f"sparseband_embedding_{self.column}", kind="vector", width=self.width)

    def reads(self) -> list[str]:
        return [self.column]

    def _require_digest(self, digest: str, kind: str) -> None:
        if digest != self.digest:
            raise InputError(
                f"{self.model} is not the {kind} that these features were fitted with: "
                f"its digest is {digest[:12]}, not {self.digest[:12]}."
            )
