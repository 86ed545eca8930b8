// The test compiles this file once for each build, with its number in place of N, and BUILDN defined.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
#if !BUILD1
using Rpg.Build1;
#endif

namespace Rpg.BuildN
{
    public struct Rank
    {
        public byte Level { get; set; }
    }

    internal static partial class Translators
    {
        internal static partial void WriteRank(PkWriter writer, Rank value) => writer.WriteBits(value.Level, RankBits(writer.Version));

        internal static partial Rank ReadRank(PkReader reader, Rank old) => new Rank { Level = (byte)reader.ReadBits(RankBits(reader.Version)) };

        private static int RankBits(int version) => version < 2 ? 8 : 16;
    }

    internal static class Player
    {
        public static string Play(byte id, int port, int heroes)
        {
            using var c = new RpgConnection(PkTransport.Tcp("127.0.0.1", port), new PkOptions { Timeout = TimeSpan.FromMinutes(1) });
            string echo = "", founder = "";
            var moved = new SortedDictionary<byte, string>();
            PkException? failure = null;

            // The receivers are attached before the version is known.
            c.Join += hero => echo = Summary(hero, c.Version);
            c.ReceiveFounder().Received += hero => founder = Summary(hero, c.Version);
            c.ReceiveHeroes().Changed += (key, hero) => moved[key] = Summary(hero, c.Version);
            c.Disconnected += (_, error) => failure = error;
            PollUntil(c, () => c.Status != PkStatus.Connecting);
            if (failure is { Kind: PkErrorKind.Mismatch, Mismatch: { } m })
            {
                string reason = m.Reason switch { PkMismatchReason.ClientTooOld => "old", PkMismatchReason.ClientTooNew => "new", _ => m.Pipe };
                return string.Join(" ", id, reason, m.ClientOldest, m.ClientNewest, m.ServerOldest, m.ServerNewest);
            }

            var own = NewHero(id, c.Version);
#if BUILD3
            if (c.Version < 3)
            {
                RequireRefusal(() => c.SendJoin(NewHero(id, 3)), PkErrorKind.Range, "Hero.Bag[0].(Elixir): the version in use does not have this case");
                RequireRefusal(() => c.SendEmote(true), PkErrorKind.Type, "emote: version " + c.Version + " does not have this pipe");
                RequireRefusal(() => PkCodecs.EncodeHero(own, 4), PkErrorKind.Type, "this client speaks versions 1 to 3, and not 4");
            }
            if (c.Version == 1)
            {
                c.SendWave(true);
            }
            else
            {
                RequireRefusal(() => c.SendWave(true), PkErrorKind.Type, "wave: version " + c.Version + " does not have this pipe");
            }
#endif
            var mirror = c.CallMirrorAsync(own);
            c.SendJoin(own);
            PollUntil(c, () => failure is null ? mirror.IsCompleted && moved.Count == heroes && echo.Length > 0 && founder.Length > 0 : throw failure);
            return string.Join(" ", id, "version", c.Version, "echo", echo, "mirror", Summary(mirror.Result, c.Version), "founder", founder, "world", string.Join(" ", moved.Values));
        }

        private static Hero NewHero(byte id, int version)
        {
            var hero = new Hero { Id = id, Rank = new Rank { Level = 200 } };
            hero.Purse.Gold = 500;
            hero.Bag.Add(new ItemSword());
#if !BUILD1
            hero.Speed = 7;
            hero.Purse.Gold = version < 2 ? 500u : 100_000u;
#endif
#if BUILD2 || BUILD3
            hero.Purse.Small = (ushort)Math.Min(hero.Purse.Gold, ushort.MaxValue);
#endif
#if BUILD3 || BUILD4
            hero.Bag[0] = version < 3 ? hero.Bag[0] : new ItemElixir();
#endif
            return hero;
        }

        private static string Summary(Hero hero, int version)
        {
#if BUILD2 || BUILD3
            uint gold = version < 2 ? hero.Purse.Small : hero.Purse.Gold;
#else
            uint gold = hero.Purse.Gold;
#endif
#if BUILD1
            const byte speed = 5;
#else
            byte speed = hero.Speed;
#endif
            return string.Join(":", hero.Id, gold, hero.Bag[0]!.GetType().Name.Substring("Item".Length), speed, hero.Rank.Level);
        }

        private static void PollUntil(RpgConnection c, Func<bool> isDone)
        {
            var clock = Stopwatch.StartNew();
            while (!isDone())
            {
                if (clock.Elapsed > TimeSpan.FromMinutes(1))
                {
                    throw new TimeoutException();
                }
                Thread.Sleep(10);
                c.Poll();
            }
        }

        private static void RequireRefusal(Action work, PkErrorKind kind, string message)
        {
            try
            {
                work();
            }
            catch (PkException error) when (error.Kind == kind && error.Message == message)
            {
                return;
            }
            throw new InvalidOperationException("it was not refused with: " + message);
        }
    }
}
