"""The `scrapy srv` command, which hands its arguments to a subcommand.

Each public module of this package is a subcommand. Its docstring is its help, and it defines
`add_arguments(parser)` and `run(opts, settings)`, which may return an exit status. Scrapy imports
this file on every invocation, so a subcommand is imported only when it is the one that runs.
"""

from __future__ import annotations

import argparse
import ast
import io
import os
import pkgutil
import sys
from importlib import import_module, resources
from typing import TYPE_CHECKING

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

from scrapy_srv.errors import SrvError

if TYPE_CHECKING:
    from collections.abc import Iterable


def subcommands() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]


def summary(name: str) -> str:
    """The first line of a subcommand's docstring, read without importing it."""
    source = resources.files(__name__).joinpath(f"{name}.py").read_bytes()
    return (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0]


class Command(ScrapyCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "<subcommand> [options]"

    def short_desc(self) -> str:
        return "Train, run and check extractors of fields and images"

    def complete_argument(self, args: list[str]) -> Iterable[str]:
        return () if args else subcommands()

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        parser.formatter_class = argparse.RawDescriptionHelpFormatter
        parser.epilog = "subcommands:\n" + "\n".join(
            f"  {name:<10}{summary(name)}" for name in subcommands()
        )
        parser.add_argument("subcommand", nargs="?", choices=subcommands(), help=argparse.SUPPRESS)
        parser.add_argument("arguments", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise UsageError(f"put {args[0]} after the subcommand")
        if opts.subcommand is None:
            raise UsageError
        self.module = import_module(f"{__name__}.{opts.subcommand}")
        parser = argparse.ArgumentParser(
            prog=f"scrapy srv {opts.subcommand}", description=self.module.__doc__
        )
        self.module.add_arguments(parser)
        super().add_options(parser)
        parser.parse_args(opts.arguments, namespace=opts)
        super().process_options(args, opts)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from scrapy_srv.crawling.config import register_features

        assert self.settings is not None
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # As JSON must be, whatever the locale.
        try:
            register_features(self.settings)
            self.exitcode = self.module.run(opts, self.settings) or 0
            sys.stdout.flush()
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (SrvError, OSError) as error:
            print(f"scrapy srv {opts.subcommand}: error: {error}", file=sys.stderr)
            self.exitcode = 1
