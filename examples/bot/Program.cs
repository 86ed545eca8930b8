using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Game.Net;

// Joins the game of examples/game by TCP and UDP, buys a color, walks in a circle, and answers "hello".
if (args.Length > 1 || !Uri.TryCreate("tcp://" + args.FirstOrDefault("127.0.0.1:8081"), UriKind.Absolute, out var server) || server.Port < 0)
{
    Console.Error.WriteLine("usage: bot [host:port]");
    return 2;
}

const string Name = "Sharp";
using var connection = new GameConnection(PkTransport.Tcp(server.IdnHost, server.Port));
var players = connection.ReceivePlayers();
int exitCode = 0;

connection.Connected += () => connection.SendJoin(new Join { Name = Name });
connection.Welcome += welcome => _ = DressUpAsync();
connection.Chat += chat =>
{
    Print($"{chat.From}: {chat.Text}");
    if (chat.Text.StartsWith("hello", StringComparison.OrdinalIgnoreCase))
    {
        string way = connection.Stats.Datagrams ? "UDP" : "TCP";
        connection.SendLine(new Line { Text = $"Hi, {chat.From}. I see {players.Entities.Count} players, by {way}." });
    }
};
players.Added += (_, player) =>
{
    if (player.Name.Length > 0)
    {
        Print($"{player.Name} is in sight");
    }
};
connection.Disconnected += (reason, error) =>
{
    // The server's own reason says the most. An orderly close may have neither a reason nor an error.
    string cause = reason.Length > 0 ? reason : error?.Message ?? "the server closed the connection";
    Print($"disconnected: {cause}");
    exitCode = error is null ? 0 : 1;
};

var move = new Move();
for (float angle = 0; connection.Status != PkStatus.Closed; angle += 0.05f)
{
    move.X = MathF.Cos(angle) / 2;
    move.Y = MathF.Sin(angle) / 2;
    connection.SendMove(move);
    connection.Poll();
    Thread.Sleep(30);
}
return exitCode;

// The call's task completes inside Poll, so the rest of this function runs on the game's thread too.
async Task DressUpAsync()
{
    try
    {
        Receipt receipt = await connection.CallBuyAsync(new Order { Color = Color.Gold });
        connection.SendLine(new Line { Text = $"I am written in C#, and paid {receipt.Paid} for gold." });
    }
    catch (Exception error) when (error is PkException or TimeoutException)
    {
        Print($"no color: {error.Message}");
    }
}

// Other players' text must not steer the terminal.
static void Print(string text) => Console.WriteLine(string.Concat(text.Select(c => char.IsControl(c) ? '?' : c)));
